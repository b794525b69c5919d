#include <husk/transfer.hpp>

#include "support/errors.hpp"
#include "support/temp_folder.hpp"

namespace husk::test {
namespace {

TEST_CASE("files from another machine stay beneath the folder whatever their names", "[serve]") {
  const TempFolder folder;
  const Handles handles{.out_dir = folder.path() / "out"};
  folder.write("beside/kept", "mine");
  std::filesystem::create_directory(*handles.out_dir);
  std::filesystem::create_directory_symlink(folder.path() / "beside", *handles.out_dir / "link");
  Result result;
  for (const char* name : {"../beside/new", "link/new", ".git/config", "fine"})
    result.files.push_back({name, Size(1), "x"});
  result.files.push_back({folder.path() / "beside/new", Size(1), "x"});
  unpack_files(result, handles);
  CHECK(read_file(*handles.out_dir / "fine") == "x");
  CHECK(!std::filesystem::exists(folder.path() / "beside/new"));
  CHECK(result.files.size() == 1);
  CHECK(result.skipped_files.size() == 4);
  CHECK(result.lost_files());

  Result cut{.files = {{"short", Size(2), "x"}}};
  CHECK_THAT(refusal(ErrorKind::sandbox_failed, [&] { unpack_files(cut, handles); }),
             contains("another size"));
}

}  // namespace
}  // namespace husk::test
