#include <sys/stat.h>

#include <map>

#include "files/inputs.hpp"
#include "support/errors.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"

namespace husk::test {
namespace {

namespace fs = std::filesystem;
using Table = std::map<std::string, std::string>;

Table reasons(const std::vector<SkippedFile>& files) {
  Table table;
  for (const SkippedFile& file : files) table[file.path] = to_string(file.reason);
  return table;
}

Table contents(const Result& result) {
  Table table;
  for (const OutputFile& file : result.files) table[file.path] = file.content;
  return table;
}

TEST_CASE("a folder goes in without its secrets and without links that lead out") {
  const TempFolder folder;
  const fs::path project = folder.path() / "p";
  for (const char* name :
       {"outside", "p/a.py", "p/sub/b.py", "p/.env", "p/sub/.env.local", "p/.git/config", "p/env/pyvenv.cfg"})
    folder.write(name, "x");
  for (const auto& [link, target] : Table{{"in", "sub/b.py"},
                                          {"out", "../outside"},
                                          {"up", ".."},
                                          {"sub/loop", "."},
                                          {"broken", "absent"},
                                          {"sly", ".git/config"}}) {
    fs::create_symlink(target, project / link);
  }
  mkfifo((project / "fifo").c_str(), 0600);

  const Job script;
  const files::Inputs inputs = files::plan_inputs(script, {{project / ""}}, MiB(1));
  std::string names;
  for (const auto& entry : inputs.entries) names += entry.first + " ";
  CHECK(names == "main.py p p/a.py p/in p/sub p/sub/b.py ");
  CHECK(reasons(inputs.left_out) == Table{{"p/.env", "secrets"},
                                          {"p/sub/.env.local", "secrets"},
                                          {"p/.git", "version_control"},
                                          {"p/sly", "version_control"},
                                          {"p/env", "environment"},
                                          {"p/out", "link"},
                                          {"p/up", "link"},
                                          {"p/sub/loop", "link"},
                                          {"p/broken", "link"},
                                          {"p/fifo", "not_regular"}});
}

TEST_CASE("files that cannot go in are refused before the run") {
  const auto refused = [](std::vector<InputFile> files) {
    return refusal(ErrorKind::invalid_input,
                   [&] { detonate("", {.tmp_size = MiB(1), .files = std::move(files)}); });
  };
  const auto named = [](const std::string& name) { return InputFile::from_memory(name, "x"); };
  CHECK_THAT(refused({InputFile::from_path("/nonexistent")}), contains("No such file"));
  CHECK_THAT(refused({InputFile::from_path("/dev/null")}), contains("neither a file nor a folder"));
  for (const char* name : {"../x", "a/../../x", "/etc/x"})
    CHECK_THAT(refused({named(name)}), contains("relative"));
  CHECK_THAT(refused({named("")}), contains("needs a name"));
  CHECK_THAT(refused({named("a"), named("./a")}), contains("two files would be named 'a'"));
  CHECK_THAT(refused({named("a"), named("a/b")}), contains("two files would be named 'a'"));
  CHECK_THAT(refused({named(std::string(256, 'x'))}), contains("over 255 bytes"));
  CHECK_THAT(refused({named("main.py")}), contains("two files"));
  CHECK_THAT(refused({InputFile::from_memory("big", std::string(MiB(1).bytes, 'x'))}),
             contains("raise --tmp-size"));
  CHECK_THAT(refusal(ErrorKind::invalid_input, [] { detonate("", {.out_dir = "/dev/null/out"}); }),
             contains("--out"));
}

TEST_CASE("what the script made or changed comes back and nothing else", "[engine][python]") {
  const TempFolder folder;
  std::string large(MiB(5).bytes + 3, '\0');
  for (std::size_t i = 0; i < large.size(); ++i) large[i] = static_cast<char>(i * 31 + i / 4096);
  const Result result = run_code(
      R"(
import mmap, os, pkg.sibling
open("same-size", "r+").write("new")
mapped = mmap.mmap(os.open("mapped", os.O_RDWR), 0)
mapped[0] += 1
os.rename("large", "pkg/moved")
open(os.path.expanduser("~/elsewhere"), "w").close()
)",
      {.files = {InputFile::from_memory("pkg/sibling.py", "print('imported')"),
                 InputFile::from_memory("same-size", "old"), InputFile::from_memory("empty", ""),
                 InputFile::from_memory("mapped", "a"), InputFile::from_path(folder.write("large", large))},
       .collect_files = true});
  CHECK(result.out == "imported\n");
  CHECK((contents(result) == Table{{"mapped", "b"}, {"same-size", "new"}, {"pkg/moved", large}}));
  CHECK(reasons(result.skipped_files) == Table{{"/tmp/home/elsewhere", "elsewhere"}});
}

TEST_CASE("gate files: only regular files with plain names come out and none can be run", "[engine][gate]") {
  const TempFolder out;
  const Result result = detonate_file(in_checkout("fixtures/leave_hostile_files.py"),
                                      here({.timeout = 60s, .out_dir = out.path(), .max_files = 2500}));
  REQUIRE(result.succeeded());
  Table skipped = reasons(result.skipped_files);
  CHECK(std::erase_if(skipped, [](const auto& entry) { return entry.second == "too_many"; }) == 506);
  CHECK(std::erase_if(skipped, [](const auto& entry) { return entry.second == "too_deep"; }) == 1);
  CHECK(skipped == Table{{"link", "link"},
                         {"folder-link", "link"},
                         {"fifo", "not_regular"},
                         {"sparse", "too_large"},
                         {"line\\x0abreak", "bad_name"},
                         {"\\x1b[2J", "bad_name"},
                         {"\\xff\\xfe", "bad_name"},
                         {"locked/.git/config", "version_control"}});
  CHECK(read_file(out.path() / "empty").empty());
  CHECK(read_file(out.path() / "a..b.txt").empty());
  CHECK(read_file(out.path() / "locked/program") == "text");
  std::size_t on_disk = 0;
  for (const auto& entry : fs::recursive_directory_iterator(out.path())) {
    const fs::file_status status = entry.symlink_status();
    if (fs::is_directory(status)) continue;
    REQUIRE(fs::is_regular_file(status));
    REQUIRE((status.permissions() & fs::perms(07111)) == fs::perms::none);
    ++on_disk;
  }
  CHECK(on_disk == result.files.size());
}

TEST_CASE("nothing is written through a link and a clash loses no other file", "[engine]") {
  const bool overwrite = GENERATE(false, true);
  const TempFolder folder;
  const fs::path out = folder.path() / "out";
  const fs::path victim = folder.write("outside/victim", "untouched");
  folder.write("out/taken", "old");
  fs::create_symlink(victim, out / "link");
  fs::create_hard_link(victim, out / "hard");
  fs::create_symlink(victim.parent_path(), out / "dir");
  const Result result = run_code(
      "import os; os.mkdir('dir')\nfor n in 'taken link hard dir/victim dir/new z'.split(): open(n, "
      "'w').write('new')",
      {.out_dir = out, .overwrite = overwrite});
  CHECK(read_file(victim) == "untouched");
  CHECK(!fs::exists(victim.parent_path() / "new"));
  CHECK(read_file(out / "z") == "new");
  CHECK(read_file(out / "taken") == (overwrite ? "new" : "old"));
  CHECK(result.skipped_files.size() == (overwrite ? 2 : 5));
  CHECK(reasons(result.skipped_files).at("dir/new") == "exists");
}

TEST_CASE("files come back after a timeout", "[engine]") {
  const Result result =
      run_code("import time; print('half', file=open('log', 'w'), flush=True); time.sleep(20)",
               {.timeout = 1s, .collect_files = true});
  CHECK(result.timed_out());
  CHECK(contents(result) == Table{{"log", "half\n"}});
}

TEST_CASE("a working directory that became a link gives no files", "[engine]") {
  const Result result =
      run_code("import os; os.rename('/tmp/work', '/tmp/old'); os.symlink('/etc', '/tmp/work')",
               {.collect_files = true});
  CHECK(result.files.empty());
  CHECK(reasons(result.skipped_files) == Table{{".", "not_regular"}, {"/tmp/old/main.py", "elsewhere"}});
}

}  // namespace
}  // namespace husk::test
