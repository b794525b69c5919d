// What a session does with a cell that won't behave.
#include <future>

#include "session/state.hpp"
#include "support/errors.hpp"
#include "support/session.hpp"
#include "support/temp_folder.hpp"
#include "text/strings.hpp"

namespace husk::test {
namespace {

/// A session whose supervisor has a piece of its source replaced.
Session altered(const std::string& from, const std::string& to) {
  const SessionOptions options = session_here();
  const auto edit = [=](std::string& source) {
    if (const auto at = source.find(from); at != std::string::npos) source.replace(at, from.size(), to);
  };
  auto state = std::make_unique<Session::State>(options, options.container(), run::Preparation(),
                                                run::Overrides{.edit_guest = edit});
  state->start({});
  return Session(std::move(state));
}

bool container_exists(const std::string& quoted_host_name) {
  return engine::driver_for(here().container())
      .record_of(quoted_host_name.substr(1, quoted_host_name.size() - 2))
      .has_value();
}

TEST_CASE("a cell at its time or output limit is interrupted and the state is kept",
          "[engine][session][portable]") {
  Session session(session_here());
  session.run("kept = 1");
  for (const char* code : {"while True: pass", "!sleep 30", "import time; time.sleep(30)"}) {
    CAPTURE(code);
    const CellResult cell = session.run(code, {.timeout = 500ms});
    CHECK(cell.timed_out());
    CHECK_FALSE(cell.exit_code);
    CHECK(cell.state_kept);
  }
  for (const char* code : {"while True: print('x' * 999)", "while True: display('x' * 999)"}) {
    CAPTURE(code);
    const CellResult cell = session.run(code, {.max_output = KiB(64)});
    CHECK(cell.outcome == Outcome::output_limit);
    CHECK(cell.out.size() <= KiB(64).bytes);
    CHECK(cell.displays.size() < 66);
    CHECK(cell.state_kept);
    const CellResult next = session.run("print('y' * 60_000); kept", {.max_output = KiB(64)});
    CHECK(next.out.size() == 60'001);
    CHECK(next.value == "1");
    CHECK(next.displays.empty());
  }
}

TEST_CASE("cancelling or a callback that throws interrupts a cell", "[engine][session][threads]") {
  Session session(session_here());
  const char* const endless = "kept = 1\nprint('on')\nwhile True: pass";
  const CancelToken cancel;
  const CellResult cell = session.run(endless, {.on_out = [&](auto) { cancel.cancel(); }, .cancel = cancel});
  CHECK(cell.outcome == Outcome::cancelled);
  CHECK(cell.state_kept);
  CHECK(session.run("kept = 2", {.cancel = cancel}).outcome == Outcome::cancelled);
  CHECK_THROWS_AS(session.run(endless, {.on_out = [](auto) { throw std::range_error(""); }}),
                  std::range_error);
  CHECK(answer(session, "kept") == "1");

  std::promise<void> running;
  auto closer = std::async(std::launch::async, [&] {
    running.get_future().wait();
    session.close();
  });
  CHECK(session
            .run("print(end='on')\nwhile True: pass",
                 {.timeout = 60s, .on_out = [&](auto) { running.set_value(); }})
            .outcome == Outcome::cancelled);
  closer.get();
  CHECK(error_of([&] { session.run("1"); }).subject() == "close");
}

TEST_CASE("a lost interpreter is named and the next cell has a new one with the same files",
          "[engine][session][portable]") {
  Session session(session_here());
  session.write_file("data", "here");
  const auto lose = [&](const std::string& code, Outcome outcome, const char* why) {
    CAPTURE(code);
    const CellResult cell =
        session.run("import os, signal\n" + code, {.timeout = outcome == Outcome::timed_out ? 1s : 20s});
    CHECK(to_string(cell.outcome) == to_string(outcome));
    CHECK_FALSE(cell.state_kept);
    CHECK_THAT(cell.state_lost, contains(why));
    const CellResult next = session.run("'signal' in globals(), open('data').read()");
    CHECK(next.value == "(False, 'here')");
    CHECK(next.state_kept);
  };
  lose("signal.signal(signal.SIGINT, signal.SIG_IGN)\nwhile True: pass", Outcome::timed_out, "didn't stop");
  lose("os._exit(0)", Outcome::exited, "exited with 0");
  lose("os.kill(os.getpid(), signal.SIGSEGV)", Outcome::signaled, "signal 11");
  lose("os.closerange(3, 1024)", Outcome::exited, "exited with 1");
  lose("try:\n with open('/tmp/full', 'wb') as f: f.write(bytes(70 << 20))\nfinally: os._exit(2)",
       Outcome::exited, "exited with 2");

  const std::string pid = answer(session, "import os; os.getpid()");
  REQUIRE(session.exec({{"sh", "-c", "kill -9 $0; while kill -0 $0; do sleep 0.05; done", pid}}).succeeded());
  const CellResult after = session.run("1");
  CHECK(after.value == "1");
  CHECK_THAT(after.state_lost, contains("before this cell"));
  session.run("import os, shutil; shutil.rmtree('/tmp/work'); os._exit(0)");
  CHECK(answer(session, "import os; os.listdir()") == "[]");
}

TEST_CASE("a session goes on after a cell has used up its memory", "[engine][session][portable]") {
  Session session(session_here({.files = {InputFile::from_memory("given", "here")}}));
  const CellResult cell =
      session.run("big = [bytearray(b'x') * (8 << 20) for _ in range(100)]", {.timeout = 60s});
  CHECK(cell.outcome == Outcome::out_of_memory);
  CHECK_THAT(cell.state_lost, contains("out of memory"));
  const CellResult next = session.run("open('given').read()");
  CHECK(next.succeeded());
  CHECK(next.state_kept);
  CHECK(next.value == "'here'");
}

TEST_CASE("the host removes a container whose supervisor doesn't stop the cell", "[engine][session][slow]") {
  Session session = altered("runner.stop(self._stops)", "pass");
  const std::string container = answer(session, "import os; os.uname()[1]");
  const CellResult cell = session.run("import time; time.sleep(60)", {.timeout = 100ms});
  CHECK(cell.timed_out());
  CHECK_THAT(cell.state_lost, contains("its files are lost too"));
  CHECK_FALSE(container_exists(container));
  CHECK(answer(session, "6 * 7") == "42");
}

TEST_CASE("a cell that claims to have ended gets little CPU and can't pass for a success",
          "[engine][session]") {
  const bool guarded = GENERATE(true, false);
  Session session = guarded ? Session(session_here()) : altered("self._rest.check()", "self._rest.begin(0)");
  const std::string container = session.run("import os, time; print(end=os.uname()[1])").out;
  const CellResult claim = session.run(R"(
os.write(1002, b"\0")
while time.process_time() < 3: pass
open("overran", "w").close())");
  CHECK(claim.exit_code == 1);
  const auto paused = [&] {
    return text::contains(engine_says({"top", container, "-o", "pid,stat"}), " Ts");
  };
  REQUIRE(eventually(120s, [&] { return !session.list_files().empty() || paused(); }));
  CHECK(session.list_files().empty() == guarded);
}

TEST_CASE("a background thread goes on with the next cell and one that won't rest is killed",
          "[engine][session]") {
  Session session(session_here());
  session.run(R"(
import ctypes, os, signal, struct, threading, time
def work(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: pass
thread = threading.Thread(target=work, args=[2.5]); thread.start())");
  const auto stopped = [&] {
    std::this_thread::sleep_for(2s);
    return session.run("time.process_time() > 1").value == "True";
  };
  REQUIRE(eventually(30s, stopped));
  CHECK(answer(session, "thread.join()", {.timeout = 30s}) == "exited");
  const std::string container = answer(session, R"(
libc, timer = ctypes.CDLL("librt.so.1"), ctypes.c_void_p()
for second in range(1, 60):
    assert libc.timer_create(1, struct.pack("Qii48x", 0, signal.SIGCONT, 0), ctypes.byref(timer)) == 0
    assert libc.timer_settime(timer, 0, struct.pack("4q", 0, 0, second, 0), None) == 0
threading.Thread(target=work, args=[20]).start()
os.uname()[1])");
  const std::string name = container.substr(1, container.size() - 2);
  CHECK(eventually(60s, [&] { return !text::contains(engine_says({"top", name}), "main.py"); }));
  CHECK_THAT(session.run("1").state_lost, contains("kept using the CPU"));
}

TEST_CASE("a session expires when idle and at its lifetime with no call from its owner",
          "[engine][session]") {
  Session idle(session_here({.idle_timeout = 1500ms}));
  CHECK(answer(idle, "import time; time.sleep(2)") == "exited");
  const std::string container = answer(idle, "import os; os.uname()[1]");
  CHECK_FALSE(idle.ended());

  Session old(session_here({.lifetime = 4s}));
  const Error error = error_of([&] { old.run("import time; time.sleep(60)", {.timeout = 90s}); });
  CHECK(error.kind() == ErrorKind::session_ended);
  CHECK(error.subject() == "lifetime");

  CHECK(eventually(20s, [&] { return !container_exists(container); }));
  CHECK(idle.ended());
  CHECK_THAT(refusal(ErrorKind::session_ended, [&] { idle.read_file("a"); }),
             contains("expired after 1.5 s with no call"));
}

TEST_CASE("ten thousand cells leave the memory flat on both sides", "[engine][session]") {
  Session session(session_here());
  const auto resident = [](const std::string& statm) {
    return std::stoul(statm.substr(statm.find(' '))) * 4096;
  };
  const auto run_and_weigh = [&](int cells) {
    for (int cell = 0; cell < cells; ++cell) {
      if (session.run("print(1); display(2); 3").value != "3") FAIL("a cell went wrong");
    }
    const auto inside =
        session.run("print(open('/proc/self/statm').read()); print(open('/proc/1/statm').read())").out;
    return std::array{resident(read_file("/proc/self/statm")), resident(inside),
                      resident(inside.substr(inside.find('\n')))};
  };
  const auto before = run_and_weigh(500);
  const auto after = run_and_weigh(9500);
  for (std::size_t side = 0; side < before.size(); ++side)
    CHECK(after.at(side) < before.at(side) + MiB(1).bytes);
}

TEST_CASE("a session whose container is killed fails and gives no result", "[engine][session]") {
  Session session(session_here());
  const std::string container = answer(session, "import os; os.uname()[1]");
  engine_says({"kill", container.substr(1, container.size() - 2)});
  CHECK(error_of([&] { session.run("1"); }).kind() == ErrorKind::sandbox_failed);
  CHECK(error_of([&] { session.run("1"); }).subject() == "failure");
  CHECK(error_of([] { Session(session_here({.image = "husk-no-such-image"})); }).kind() ==
        ErrorKind::image_unusable);
}

}  // namespace
}  // namespace husk::test
