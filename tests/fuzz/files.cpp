// The input is a list of choices, which become frames with hostile names. Every link leads into the check's
// own folder, and no name can climb out of that, so a broken guard does no harm.
#include <husk/error.hpp>
#include <husk/options.hpp>

#include <array>
#include <map>

#include "files/returned_files.hpp"
#include "fuzz/properties.hpp"
#include "support/temp_folder.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::fuzz {
namespace {

namespace fs = std::filesystem;
using wire::Type;
using Tree = std::map<std::string, std::string>;

constexpr int max_files = 6;
constexpr std::size_t max_bytes = 60;
// Four parts climb at most four levels.
constexpr std::size_t max_parts = 4;
constexpr std::string_view out_name = "1/2/3/4/out/";

std::string choose_name(Choices& choices, const fs::path& root) {
  constexpr std::array<std::string_view, 14> known{"a",         "b",       "..",         ".",      "",
                                                   "to-folder", "to-file", "to-nothing", "hard",   "program",
                                                   "sub",       ".git",    ".GiT",       "\x1b[2J"};
  std::string name;
  for (std::size_t parts = 1 + choices.below(max_parts); parts > 0; --parts) {
    const std::size_t pick = choices.below(known.size() + 2);
    std::string part(pick < known.size() ? known.at(pick) : choices.bytes(choices.below(8)));
    if (pick > known.size()) part.resize(250 + choices.below(10), 'x');
    std::erase_if(part, [](char c) { return c == '/' || c == '\0'; });
    name += part + (parts > 1 ? "/" : "");
  }
  return name.starts_with('/') ? (root / out_name).string() + name.substr(1) : name;
}

/// Everything but folders, and outside the output folder those too, each with its kind and content.
Tree survey(const fs::path& root) {
  Tree tree;
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    const std::string name = entry.path().string().substr(root.string().size() + 1);
    const fs::file_status status = entry.symlink_status();
    if (fs::is_symlink(status)) {
      tree[name] = "link " + fs::read_symlink(entry).string();
    } else if (fs::is_regular_file(status)) {
      const bool program = (status.permissions() & fs::perms(07111)) != fs::perms::none;
      tree[name] = (program ? "program " : "file ") + test::read_file(entry);
    } else if (!name.starts_with(out_name)) {
      tree[name] = "folder";
    }
  }
  return tree;
}

void lay_traps(const test::TempFolder& root) {
  const fs::path out = root.path() / out_name;
  const fs::path outside = root.write("outside/a", "precious");
  root.write_program(out / "program", "old");
  fs::create_directory(out / "sub");
  fs::create_directory_symlink(outside.parent_path(), out / "to-folder");
  fs::create_directory_symlink(outside.parent_path(), out / "sub/to-folder");
  fs::create_symlink(outside, out / "to-file");
  fs::create_symlink(root.path() / "outside/absent", out / "to-nothing");
  fs::create_hard_link(outside, out / "hard");
}

/// Mostly whole files, and now and then a frame that is wrong. Notes what was sent under each name.
void converse(Choices& choices, const fs::path& root, files::ReturnedFiles& returned, Tree& sent) {
  while (!choices.rest().empty()) {
    const std::size_t step = choices.below(32);
    if (step == 0) {
      constexpr std::array types{Type::data, Type::skipped, Type::done, Type::out};
      const Type type = types.at(choices.below(types.size()));
      if (returned.accept({type, std::string(choices.bytes(choices.below(40)))})) return;
      continue;
    }
    const std::string name = choose_name(choices, root);
    if (step == 1) {
      returned.accept({Type::skipped, wire::Fields().add("name", name).add("reason", "link").encode()});
      continue;
    }
    const std::string content(choices.bytes(choices.below(16)));
    const std::size_t size = step == 2 ? choices.below(256) : content.size();
    returned.accept({Type::file, wire::Fields().add("name", name).add("size", size).encode()});
    sent[name] = content.substr(0, size);
    const std::size_t piece = 1 + choices.below(16);
    for (std::size_t offset = 0; offset < content.size(); offset += piece) {
      returned.accept({Type::data, content.substr(offset, piece)});
    }
    if (size > content.size()) return;
  }
}

}  // namespace

std::size_t files(std::string_view input) {
  Choices choices(input);
  const test::TempFolder root;
  lay_traps(root);
  Tree expected = survey(root.path());

  Options options{.collect_files = true, .overwrite = choices.below(2) == 1, .max_files = max_files};
  if (choices.below(4) != 0) options.out_dir = root.path() / out_name;
  Tree sent;
  Result result;
  {
    files::ReturnedFiles returned(options.job(), options.handles(), Size(max_bytes));
    try {
      converse(choices, root.path(), returned, sent);
      returned.cut_off();
    } catch (const Error& error) {
      require(error.kind() == ErrorKind::sandbox_failed, "a rejection is sandbox_failed");
    }
    returned.move_into(result);
  }

  std::uint64_t total = 0;
  for (const OutputFile& file : result.files) {
    total += file.size.bytes;
    require(text::printable(file.path) == file.path, "a name is printable");
    for (const char* part : {"//", "/./", "/../", "/.git/"}) {
      require(!text::contains("/" + text::lower(file.path) + "/", part), "a name is plain and relative");
    }
    require(file.size.bytes == sent.at(file.path).size(), "a file is whole");
    require(file.content == (options.out_dir ? "" : sent.at(file.path)), "the content is what was sent");
    if (!options.out_dir) continue;
    const bool is_new =
        expected.insert_or_assign(std::string(out_name) + file.path, "file " + sent.at(file.path)).second;
    require(is_new || options.overwrite, "nothing is replaced unasked");
  }
  require(result.files.size() <= max_files && total <= max_bytes, "the caps are kept");
  for (const SkippedFile& file : result.skipped_files) {
    require(text::printable(file.path) == file.path, "a skipped name is printable");
  }
  require(survey(root.path()) == expected,
          "the disk has gained the listed files, as plain files, and no more");
  return result.files.size();
}

}  // namespace husk::fuzz
