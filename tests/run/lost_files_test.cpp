#include <set>

#include "files/skip_list.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"

namespace husk::test {
namespace {

using Names = std::set<std::string>;

Names elsewhere(const Result& result) {
  Names names;
  for (const SkippedFile& file : result.skipped_files) {
    if (file.reason == SkipReason::elsewhere) names.insert(file.path);
  }
  return names;
}

TEST_CASE("a flood of harmless skips doesn't hide a lost file") {
  files::SkipList list;
  for (int count = 0; count < 1500; ++count) list.add("link", SkipReason::link);
  list.add("report", SkipReason::write_failed);
  Result result;
  list.move_into(result);
  CHECK(result.skipped_files.size() == 1000);
  CHECK(result.skipped_files.at(1).path == "report");
  CHECK(result.unlisted_skipped_files == 501);
  CHECK(result.lost_files());
}

TEST_CASE("files count as lost only if they were asked for", "[engine]") {
  const auto lost = [](const std::string& code, bool collect = true) {
    CAPTURE(code);
    const Result result =
        run_code("import os\n" + code, {.collect_files = collect, .max_files = 2, .max_files_size = KiB(1)});
    REQUIRE(result.succeeded());
    REQUIRE(!result.skipped_files.empty());
    return result.lost_files();
  };
  const std::string links = "for n in range(1200): os.symlink('x', f'link{n}')\n";
  const std::string deep = "os.makedirs('d/' * 40); open('d/' * 40 + 'x', 'w')";
  CHECK(lost(links + "for n in 'xyz': open(n, 'w')"));
  CHECK(lost("open('x', 'w').write('x' * 2000)"));
  CHECK(lost("open('a\\nb', 'w')"));
  CHECK(lost(deep));
  CHECK(!lost(deep, false));
  CHECK(!lost(links + "os.mkfifo('fifo'); os.mkdir('.git'); os.mkdir('src')\n"
                      "for n in ['.git/a', '.git/b', '.git/c', 'src/kept', '/tmp/stray']: open(n, 'w')"));
}

TEST_CASE("husk run exits with 122 where only its files were lost", "[engine][cli]") {
  const TempFolder out;
  out.write("taken", "old");
  const auto status = [&](const std::string& code) {
    return run_cli({"run", "--out", out.path(), "-c", code}).status;
  };
  CHECK(status("open('taken', 'w')") == 122);
  CHECK(status("open('taken', 'w'); exit(3)") == 3);
  const auto stray = run_cli({"run", "--out", out.path(), "-c", "open('/tmp/chart.png', 'w')"});
  CHECK(stray.status == 0);
  CHECK_THAT(stray.err, contains("'/tmp/chart.png'"));
  const auto full = process::run({{"sh", "-c", R"(ulimit -f 8; exec "$@")", "sh", HUSK_CLI, "run", "--out",
                                   out.path(), "-c", "open('big', 'w').write('x' * 100_000)"}});
  CHECK(full.status == 122);
  CHECK(!exists(out.path() / "big"));
}

TEST_CASE("files left outside the working directory are listed, without caches and within bounds",
          "[engine]") {
  const std::string write = R"(
import os
def write(*paths):
    for path in map(os.path.expanduser, paths):
        os.makedirs(os.path.dirname(path), exist_ok=True)
        open(path, "w").close()
)";
  CHECK(elsewhere(run_code(write + R"(
write("/tmp/chart.png", "/tmp/locked/a", "/dev/shm/b", "~/.cache/matplotlib/fonts.json", "/tmp/m/__pycache__/m.pyc",
      "/tmp/pytest-of-nobody/pytest-0/x", "~/notes.txt")
os.symlink("/etc", "/tmp/link")
os.chmod("/tmp/locked", 0)
)")) == Names{"/tmp/chart.png", "/tmp/locked/a", "/dev/shm/b", "/tmp/home/notes.txt"});
  CHECK(elsewhere(run_code(write + "write('/dev/shm/only')")) == Names{"/dev/shm/only"});
  CHECK(run_code("", {.test = "pass"}).skipped_files.empty());

  const Result flood = run_code(write +
                                "write('/tmp/z.png', *(f'/tmp/tmp{n}' for n in range(500)), "
                                "*(f'/tmp/z{n}/x' for n in range(500)))");
  CHECK(elsewhere(flood).contains("/tmp/z.png"));
  CHECK(flood.skipped_files.size() == 40);
  CHECK(flood.unlisted_skipped_files == 961);
}

}  // namespace
}  // namespace husk::test
