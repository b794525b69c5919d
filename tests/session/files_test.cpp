// A session's files and programs.
#include "support/errors.hpp"
#include "support/session.hpp"
#include "support/temp_folder.hpp"

namespace husk::test {
namespace {

std::errc code_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const FileError& error) {
    return error.code();
  }
  return {};
}

TEST_CASE("files go in and out of a session whole or the cause is named", "[engine][session][portable]") {
  Session session(session_here());
  std::string bytes(MiB(20).bytes, '\0');
  for (std::size_t i = 0; i < bytes.size(); i += 251) bytes[i] = static_cast<char>(i);
  session.write_file("in/deep/a b.bin", bytes);
  CHECK((session.read_file("/tmp/work/in/x/../deep/a b.bin") == bytes));
  session.write_file("in/deep/a b.bin", "short");
  session.write_file("/tmp/elsewhere", "");
  CHECK(answer(session, "open('in/deep/a b.bin', 'r+').read()") == "'short'");
  CHECK(paths_of(session.list_files()) == "in in/deep in/deep/a b.bin");
  CHECK(session.list_files("in/deep").at(0).size == Size(5));
  CHECK_THAT(session.read_file("/etc/passwd"), contains("nobody"));

  session.run(
      "import os; os.mkfifo('fifo'); open('shut', 'w').close(); os.chmod('shut', 0); "
      "os.truncate('/tmp/elsewhere', 1 << 40)");
  using enum std::errc;
  CHECK(code_of([&] { session.read_file("none"); }) == no_such_file_or_directory);
  CHECK(code_of([&] { session.read_file("in"); }) == is_a_directory);
  CHECK(code_of([&] { session.read_file("/"); }) == is_a_directory);
  CHECK(code_of([&] { session.read_file("fifo"); }) == invalid_argument);
  CHECK(code_of([&] { session.read_file("shut"); }) == permission_denied);
  CHECK(code_of([&] { session.read_file("/tmp/elsewhere"); }) == file_too_large);
  CHECK(code_of([&] { session.read_file("in/deep/a b.bin", Size(4)); }) == file_too_large);
  CHECK(code_of([&] { session.write_file("shut/a", "a"); }) == not_a_directory);
  CHECK(code_of([&] { session.write_file("/usr/a", "a"); }) == read_only_file_system);
  CHECK(code_of([&] { session.write_file(std::string(300, 'a'), "a"); }) == filename_too_long);
  CHECK(code_of([&] { session.list_files("none"); }) == no_such_file_or_directory);
  CHECK(code_of([&] { session.write_file("in/deep/a b.bin", std::string(MiB(65).bytes, 'a')); }) ==
        no_space_on_device);
  CHECK(session.read_file("in/deep/a b.bin") == "short");
}

TEST_CASE("no link leads the supervisor to its own files even while it is being swapped in",
          "[engine][session][portable]") {
  Session session(session_here());
  session.run(R"(
import os, threading, time
os.symlink("/proc/self/environ", "file"); os.symlink("/proc/self", "folder")
os.mkdir("real"); open("real/environ", "w").write("plain")
def swap(end=time.monotonic() + 20):
    while time.monotonic() < end:
        for name in ("real", "folder"):
            os.rename(name, "racing"); time.sleep(0); os.rename("racing", name)
threading.Thread(target=swap).start())");
  using enum std::errc;
  CHECK(code_of([&] { session.read_file("file"); }) == too_many_symbolic_link_levels);
  CHECK(code_of([&] { session.write_file("file", "a"); }) == too_many_symbolic_link_levels);
  for (const char* path : {"/proc/1/environ", "../../proc/1/environ", "//proc/self/mem", "/sys"})
    CHECK(code_of([&] { session.read_file(path); }) == permission_denied);
  std::set<std::string> contents{"plain"};
  for (int round = 0; round < 60; ++round)
    std::ignore = code_of([&] { contents.insert(session.read_file("racing/environ")); });
  CHECK(contents.size() == 1);
}

TEST_CASE("each cell lists the files that it changed and no others", "[engine][session][portable]") {
  Session session(session_here({.files = {InputFile::from_memory("given", "1234")}}));
  session.write_file("written", "1");
  CHECK(
      paths_of(session.run("import mmap, os; os.mkdir('d'); open('d/a', 'w').close(); open('b', 'w').close()")
                   .files) == "b d/a");
  CHECK(session.run("open('given').read()").files.empty());
  for (int round = 0; round < 30; ++round)
    REQUIRE(paths_of(session.run("open('b', 'w').write('x')").files) == "b");
  CHECK(paths_of(session.run("with open('given', 'r+b') as f, mmap.mmap(f.fileno(), 0) as m: m[0] = m[1]")
                     .files) == "given");
  CHECK(session.run("os.rename('b', 'c')").removed_files == std::vector<std::string>{"b"});
  CHECK(paths_of(session.exec({{"touch", "e"}}).files) == "e");

  const CellResult odd = session.run(R"(
os.symlink("/etc/passwd", "link"); os.mkdir(".git"); os.makedirs("/tmp/home/.cache")
for name in (".git/config", "new\nline", "/tmp/report.txt", "/tmp/home/.cache/a", "fine"): open(name, "w").write("a")
)",
                                     {.collect_files = true});
  CHECK(paths_of(odd.files) == "fine");
  CHECK(odd.files.at(0).content == "a");
  CHECK(paths_of(odd.skipped_files) == "link new\\x0aline .git/config /tmp/report.txt");
  CHECK(session.run("1").skipped_files.empty());
  CHECK(session.run("for n in 'xyz': open(n, 'w').close()", {.collect_files = true, .max_files = 2})
            .lost_files());
  CHECK(session.run("os.truncate('x', 1 << 40)", {.collect_files = true}).lost_files());
}

TEST_CASE("a session replaces its own files in the out folder and not the user's", "[engine][session]") {
  const TempFolder out;
  out.write("theirs", "kept");
  Session session(session_here());
  session.run("open('ours', 'w').write('1')", {.out_dir = out.path()});
  const CellResult cell =
      session.run("for n in ('ours', 'theirs'): open(n, 'w').write('2')", {.out_dir = out.path()});
  CHECK(read_file(out.path() / "ours") == "2");
  CHECK(read_file(out.path() / "theirs") == "kept");
  CHECK(cell.skipped_files.at(0).reason == SkipReason::exists);
  out.write("ours", "edited");
  CHECK(session.run("open('ours', 'w').write('3')", {.out_dir = out.path()}).lost_files());
  const CellResult shut = session.run("import os; os.chmod('.', 0)");
  CHECK(shut.removed_files.empty());
  CHECK(shut.skipped_files.at(0).reason == SkipReason::unreadable);
}

TEST_CASE("exec runs a program with its stdin and directory and variables", "[engine][session][portable]") {
  Session session(session_here({.env = {{"A", "a"}, {"B", "b"}}}));
  session.run("import os; os.mkdir('d'); os.environ['A'] = 'changed'; kept = 1");
  const Result result = session.exec(
      {{"sh", "-c", "pwd; cat; echo $A$B > /dev/stderr; exit 3"}, "d", {{"B", "2"}}}, {.input = "in"});
  CHECK(result.out == "/tmp/work/d\nin");
  CHECK(result.err == "a2\n");
  CHECK(result.exit_code == 3);
  CHECK(session.exec({{"sh", "-c", "yes | head -1"}}).err.empty());
  CHECK(session.exec({{"sh", "-c", "kill -TERM $$"}}).signal == 15);
  CHECK(session.exec({{"no-such"}}).exit_code == 127);
  CHECK(session.exec({{"/etc/passwd"}}).exit_code == 126);
  CHECK(session.exec({{"true"}, "none"}).err == "husk: /tmp/work/none: No such file or directory\n");
  CHECK(session.exec({{"sh", "-c", "trap '' INT TERM; sleep 30 | cat"}}, {.timeout = 300ms}).timed_out());
  CHECK(session.exec({{"yes"}}, {.max_output = KiB(1)}).outcome == Outcome::output_limit);
  const std::string pid = session.exec({{"sh", "-c", "sleep 30 > /dev/null 2>&1 & printf $!"}}).out;
  CHECK(session.exec({{"sh", "-c", "kill $0", pid}}).succeeded());
  CHECK(answer(session, "kept") == "1");
  CHECK_THAT(refusal(ErrorKind::invalid_input, [&] { session.exec({}); }), contains("program's name"));
  Program wordy{{"sh", "-c", R"(printf %s "$@" | wc -c; echo $#)", "sh", ""}};
  wordy.argv.resize(21, std::string(KiB(64).bytes, 'x'));
  CHECK(session.exec(wordy).out == "1048576\n17\n");
  wordy.argv.resize(40, wordy.argv.back());
  CHECK_THAT(refusal(ErrorKind::invalid_input, [&] { session.exec(wordy); }),
             contains("argv may hold 120 KiB in each and 1.5 MiB"));
}

TEST_CASE("a program has the guards of a script and none of the supervisor's descriptors",
          "[engine][session][portable]") {
  Session session(session_here());
  for (const char* fixture : {"attempt_denied_calls.py", "attempt_privesc.py"}) {
    const std::string code = read_file(in_checkout("fixtures/") + fixture);
    CHECK(session.exec({{"python3", "-c", code}}).out == session.run(code).out);
    // Each pod has a user of its own.
    const auto calls = [](const Result& result) { return result.out.substr(0, result.out.find("uid:")); };
    CHECK(calls(session.run(code)) == calls(run_code(code)));
  }
  CHECK(session.exec({{"sh", "-c", "sleep 0.3; ls /proc/$$/fd; cat /proc/$$/oom_score_adj"}}).out ==
        "0\n1\n2\n1000\n");
}

}  // namespace
}  // namespace husk::test
