#include <husk/transfer.hpp>

#include <fstream>

#include "files/inputs.hpp"
#include "files/returned_files.hpp"
#include "text/printable.hpp"

namespace husk {

std::vector<SkippedFile> pack_files(Job& job, const Handles& handles, Size room) {
  if (handles.out_dir) const files::OutFolder usable(*handles.out_dir, handles.overwrite);
  files::Inputs inputs = files::plan_inputs(job, handles.paths, room);
  for (const auto& [name, input] : inputs.entries) {
    if (input.kind == files::Input::Kind::folder) job.files.push_back({name + "/"});
    if (input.kind != files::Input::Kind::disk) continue;
    std::string content(input.size, '\0');
    if (!std::ifstream(input.path, std::ios::binary).read(content.data(), std::ssize(content))) {
      throw Error(ErrorKind::invalid_input,
                  text::quote(input.path.string()) + " shrank or vanished while it was being read: try again",
                  "files");
    }
    job.files.push_back({name, std::move(content)});
  }
  return std::move(inputs.left_out);
}

void unpack_files(Result& result, const Handles& handles) {
  if (!handles.out_dir) return;
  files::ReturnedFiles returned({.max_files = INT32_MAX}, handles, Size(UINT64_MAX));
  for (OutputFile& file : result.files) {
    if (file.content.size() != file.size.bytes) wire::reject("a file of another size than it announced");
    returned.accept(
        {wire::Type::file, wire::Fields().add("name", file.path).add("size", file.size.bytes).encode()});
    if (file.size.bytes > 0) returned.accept({wire::Type::data, std::move(file.content)});
  }
  Result here;
  returned.move_into(here);
  result.files = std::move(here.files);
  result.skipped_files.insert(result.skipped_files.end(), here.skipped_files.begin(),
                              here.skipped_files.end());
  result.unlisted_skipped_files += here.unlisted_skipped_files;
}

}  // namespace husk
