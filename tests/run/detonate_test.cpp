#include <husk/detonate.hpp>

#include <future>

#include "run/sandbox.hpp"
#include "support/environment.hpp"
#include "support/errors.hpp"
#include "support/programs.hpp"
#include "support/sandbox.hpp"
#include "support/wrapper.hpp"
#include "text/printable.hpp"

namespace husk::test {
namespace {

using namespace std::string_literals;

TEST_CASE("stdin and output are exact", "[engine][python]") {
  check_streams(run_code);
}
TEST_CASE("a script finds what it would under python3", "[engine][python]") {
  check_interpreter(run_code);
}
TEST_CASE("threads and child processes behave as usual", "[engine][python]") {
  check_processes(run_code);
}
TEST_CASE("an exit code is never taken for another kind of end", "[engine][python]") {
  check_endings(run_code);
}
TEST_CASE("each limit has its own outcome", "[engine][python]") {
  check_limits(run_code);
}

TEST_CASE("a script keeps its file name", "[engine][python]") {
  const TempFolder folder;
  const std::string name = GENERATE("mon résumé.py", "-c");
  CHECK(detonate_file(folder.write(name, "print(__file__)"), here()).out == "/tmp/work/" + name + "\n");
}

TEST_CASE("a slow start is not charged to the timeout", "[engine]") {
  const ClientWrapper slow("sleep 1.2");
  const ScopedVariable path("PATH", slow.path());
  CHECK(run_code("print('quick')", {.timeout = 1s}).succeeded());
}

TEST_CASE("a script that gets its supervisor killed for memory is out_of_memory", "[engine]") {
  const bool event_is_lost = GENERATE(false, true);
  const ClientWrapper wrapper(
      event_is_lost ? R"(if [ "$1" = events ]; then "$real" "$@" | grep --line-buffered -v oom; exit; fi)"
                    : "");
  const ScopedVariable path("PATH", wrapper.path());
  // The memory belongs to no process, and the script makes itself the smaller one.
  const Result result = run_code(R"(
import os
open("/proc/self/oom_score_adj", "w").write("0")
os.execv("/bin/sh", ["sh", "-c", f"exec head -c 200000000 /dev/zero >&{os.memfd_create('', 0)}"])
)",
                                 {.memory = MiB(64)});
  INFO(result.err);
  CHECK(to_string(result.outcome) == "out_of_memory");
}

TEST_CASE("a container that the engine kills is an error and not out_of_memory", "[engine]") {
  const ClientWrapper wrapper;
  const ScopedVariable path("PATH", wrapper.path());
  const Options options{.timeout = 60s,
                        .on_out = [&](std::string_view) { engine_says({"kill", wrapper.running().at(0)}); }};
  refusal(ErrorKind::sandbox_failed,
          [&] { run_code("import os, time; os.write(1, b'up'); time.sleep(50)", options); });
}

TEST_CASE("callbacks get the output on the calling thread while the script runs", "[engine]") {
  const CancelToken token;
  std::string seen;
  const auto caller = std::this_thread::get_id();
  const auto on_err = [&](std::string_view bytes) {
    CHECK(std::this_thread::get_id() == caller);
    seen += bytes;
    token.cancel();
  };
  const Result result =
      run_code("import os, time; os.write(2, b'early'); time.sleep(20)", {.on_err = on_err, .cancel = token});
  CHECK(to_string(result.outcome) == "cancelled");
  CHECK(seen == "early");
  CHECK(result.err == "early");
}

TEST_CASE("a blocked callback delays neither the kill nor a script that ends in time", "[engine]") {
  const ClientWrapper wrapper;
  const ScopedVariable path("PATH", wrapper.path());
  const bool ends = GENERATE(false, true);
  bool gone = false;
  const auto block = [&](std::string_view) {
    gone = gone || eventually(4s, [&] { return wrapper.running().empty(); });
  };
  const Result result =
      run_code("import time\nfor _ in range(30): print('x' * 99999)\n"s + (ends ? "" : "time.sleep(20)"),
               {.timeout = 2s, .on_out = block});
  CHECK(gone);
  CHECK(result.timed_out() == !ends);
  CHECK(result.out.size() == 3'000'000);
}

TEST_CASE("a callback that throws ends the run and is rethrown", "[engine]") {
  const ClientWrapper wrapper;
  const ScopedVariable path("PATH", wrapper.path());
  const Options options{.timeout = 600s, .on_out = [](std::string_view) { throw std::domain_error("mine"); }};
  CHECK_THROWS_AS(run_code("import time; print(1); time.sleep(400)", options), std::domain_error);
  CHECK(wrapper.existing().empty());
}

TEST_CASE("cancelling while the container starts runs nothing and leaves nothing", "[engine]") {
  const ClientWrapper wrapper;
  const ScopedVariable path("PATH", wrapper.path());
  const CancelToken token;
  auto result = std::async(std::launch::async,
                           [&] { return run_code("import time; time.sleep(20)", {.cancel = token}); });
  std::this_thread::sleep_for(GENERATE(0ms, 40ms, 120ms));
  token.cancel();
  CHECK(to_string(result.get().outcome) == "cancelled");
  CHECK(wrapper.existing().empty());
}

TEST_CASE("the host kills at the time limit with no help from inside", "[engine]") {
  const ClientWrapper wrapper;
  const ScopedVariable path("PATH", wrapper.path());
  bool edited = false;
  const auto never_stop = [&](std::string& source) {
    const std::string_view line = "        ending = self._see_through()";
    if (const auto at = source.find(line); at != std::string::npos) {
      source.insert(at, "        time.sleep(30)\n");
      edited = true;
    }
  };
  const Result result = run::detonate({.code = "import time; time.sleep(30)"}, here({.timeout = 500ms}),
                                      {.edit_guest = never_stop});
  REQUIRE(edited);
  CHECK(result.timed_out());
  CHECK(result.duration < 2s);
  CHECK(!result.cpu_time);
  CHECK(wrapper.existing().empty());
}

TEST_CASE("an error has a subject and each front end words it in its own terms") {
  const Error error = error_of([] { run_job({}, {.memory = MiB(64), .tmp_size = MiB(64)}); });
  CHECK(error.subject() == "tmp_size");
  CHECK_THAT(error.what(), contains("`tmp_size` (64 MiB) must be below `memory`") && !contains("--"));
  const Error later = error.after("line 3: ").worded([](std::string_view name) { return text::quote(name); });
  CHECK_THAT(later.what(), contains("line 3: 'tmp_size' (64 MiB) must be below 'memory'"));
  CHECK(later.subject() == "tmp_size");
  CHECK_THAT(error_of([] { run_job({}, {.image = "\x01memory\x02"}); }).what(), contains(R"(\x01memory)"));
  CHECK(error_of([] { run_job({.name = "../up.py"}); }).subject() == "name");
}

TEST_CASE("nonsense is refused before any engine is asked") {
  const ScopedVariable path("PATH", "/nonexistent");
  const auto refused = [](std::string_view code, const Options& options) {
    return refusal(ErrorKind::invalid_input, [&] { detonate(code, options); });
  };
  CHECK_THAT(refused("", {.timeout = 0s}), contains("--timeout"));
  CHECK_THAT(refused("", {.timeout = Seconds(std::nan(""))}), contains("--timeout"));
  CHECK_THAT(refused("", {.memory = MiB(1)}), contains("--memory"));
  CHECK_THAT(refused("", {.cpus = 0}), contains("--cpus"));
  CHECK_THAT(refused("", {.pids = -1}), contains("--pids"));
  CHECK_THAT(refused("", {.tmp_size = MiB(256)}),
             contains("--tmp-size (256 MiB)") && contains("--memory (256 MiB)"));
  CHECK_THAT(refused("", {.tmp_size = Size(0)}), contains("--tmp-size"));
  CHECK_THAT(refused("", {.image = "--privileged"}), contains("isn't an image name"));
  CHECK_THAT(refused("", {.args = {"a\0b"s}}), contains("NUL"));
  CHECK_THAT(refused("", {.env = {{"A=B", "c"}}}), contains("variable's name"));
  CHECK_THAT(refused("", {.max_output = Size(0)}), contains("--max-output"));
  CHECK_THAT(refused(std::string(max_source_size.bytes + 1, '#'), {}), contains("16 MiB"));
  CHECK_THAT(refused("a = 1\nb = '\0'"s, {}), contains("line 2 has a NUL"));
  CHECK_THAT(refused("\xff\xfep\0r\0"s, {}), contains("UTF-16"));
  CHECK_THAT(refused("p\0r\0i\0"s, {}), contains("UTF-16"));
  CHECK_THAT(refusal(ErrorKind::invalid_input, [] { detonate_file("/nonexistent.py"); }),
             contains("No such file"));
  CHECK_THAT(refusal(ErrorKind::invalid_input, [] { detonate_file("/"); }), contains("Is a directory"));
  CHECK_THAT(refusal(ErrorKind::invalid_input, [] { detonate_file("/dev/zero"); }), contains("16 MiB"));
  CHECK_THAT(refusal(ErrorKind::engine_unavailable, [] { detonate(""); }), contains("no `docker` on PATH"));
}

}  // namespace
}  // namespace husk::test
