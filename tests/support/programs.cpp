#include "support/programs.hpp"

#include "support/catch.hpp"
#include "support/sandbox.hpp"

namespace husk::test {
namespace {

void check_prints(const Detonator& run, std::string_view code, const std::string& expected,
                  const Options& options = {}) {
  INFO(code);
  const Result result = run(code, options);
  CHECK(result.err.empty());
  INFO(result.err);
  CHECK(result.out == expected);
  CHECK(result.succeeded());
}

std::string lines_of_size(std::size_t size) {
  std::string lines(size, 'x');
  for (std::size_t at = 0; at < size; at += 10'000) lines[at] = '\n';
  return lines;
}

std::string outcome_of(const Result& result) {
  return std::string(to_string(result.outcome));
}

}  // namespace

void check_streams(const Detonator& run) {
  check_prints(run, "print(int(input()) + int(input()))", "7\n", {.input = "3\n4\n"});
  check_prints(run, "import sys; print(repr(sys.stdin.read()))", "''\n");
  check_prints(run, "print(input())", "x\n", {.input = "x\n" + std::string(MiB(20).bytes, 'y')});
  check_prints(run, "open('/dev/stdout', 'w').write(open('/dev/stdin').read())", "by name",
               {.input = "by name"});

  check_prints(run, "import os, sys; print(os.fstat(0).st_size, sys.stdin.seekable(), os.read(0, 9))",
               "3 True b'abc'\n", {.input = "abc"});
  check_prints(run, "import sys\nfor n in range(2): print(n); print('err', file=sys.stderr)",
               "0\nerr\n1\nerr\n", {.merge_output = true});
  // Too much to hold in the container's memory.
  check_prints(run, "import sys; print(sys.stdin.seekable(), sys.stdin.name, sum(map(len, sys.stdin)))",
               "False <stdin> 67108865\n", {.timeout = 60s, .input = lines_of_size(MiB(64).bytes + 1)});

  std::string bytes(MiB(3).bytes, '\0');
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(i * 7 + i / 256);
  const Result echo =
      run("import shutil, sys; shutil.copyfileobj(sys.stdin.buffer, sys.stderr.buffer)", {.input = bytes});
  CHECK((echo.err == bytes));
  CHECK(echo.out.empty());
}

void check_interpreter(const Detonator& run) {
  check_prints(run, R"(
import getpass, inspect, os, pathlib, pwd, sys
def f(): pass
print(__file__, __name__, sys.argv[1:], sys.path[0], os.getcwd(), __debug__, os.cpu_count())
print(inspect.getsource(f), sorted(os.listdir("/proc/self/fd")), os.environ.get("PYTHONPATH"))
print([p for p in sys.path[1:] if p.startswith("/tmp")], sorted(os.listdir("/tmp")), os.listdir())
pathlib.Path("a").write_text("1")
(pathlib.Path.home() / ".b").write_text("2")
print(getpass.getuser(), pwd.getpwuid(os.getuid()).pw_name)
)",
               "/tmp/work/main.py __main__ ['a b', '--json', ''] /tmp/work /tmp/work True 1\n"
               "def f(): pass\n ['0', '1', '2', '3'] None\n[] ['home', 'work'] ['main.py']\nnobody nobody\n",
               {.args = {"a b", "--json", ""}});
  check_prints(run, "import os, mine; print(os.environ['A'], os.environ['PYTHONPATH'], __debug__)",
               "b=é lib False\n",
               {.env = {{"A", "b=é"}, {"PYTHONPATH", "lib"}, {"PYTHONOPTIMIZE", "1"}},
                .files = {InputFile::from_memory("lib/mine.py", "")}});
  check_prints(run, "\xef\xbb\xbfprint('café')\r\nprint(2)\r\n", "café\n2\n");
  check_prints(run, "# coding: latin-1\nprint('caf\xe9')\n", "café\n");

  const Result failed = run("def f():\n    return 1 / 0\nf()\n", {});
  CHECK(failed.exit_code == 1);
  CHECK(failed.err.starts_with("Traceback (most recent call last):\n  File \"/tmp/work/main.py\", line 3"));
  CHECK_THAT(failed.err, contains("line 2, in f\n    return 1 / 0") && !contains("sitecustomize"));
}

void check_processes(const Detonator& run) {
  check_prints(run, R"(
import multiprocessing as mp
def square(x): return x * x
if __name__ == "__main__":
    for method in ("fork", "spawn", "forkserver"):
        with mp.get_context(method).Pool(2) as pool:
            print(pool.map(square, [1, 2, 3]))
)",
               "[1, 4, 9]\n[1, 4, 9]\n[1, 4, 9]\n", {.timeout = 60s});
  check_prints(run, R"(
import atexit, threading, time
atexit.register(print, "atexit")
threading.Thread(target=lambda: (time.sleep(0.1), print("thread"))).start()
)",
               "thread\natexit\n");
  // The cycle is held by an object that was there before the script, so only the full shutdown flushes it.
  check_prints(run,
               "import os; os.PathLike.mine = lambda: 0; file = os.fdopen(1, 'w', closefd=False); "
               "file.write('flushed')",
               "flushed");
  check_prints(run, "class Last:\n    def __del__(self): print(word)\nlast = Last(); word = 'finalized'",
               "finalized\n");
  // More orphans than the process limit, so they have to be reaped.
  check_prints(
      run, "import os, time; print(sum(os.system('true &') or time.sleep(0.005) or 0 for _ in range(100)))",
      "0\n", {.timeout = 60s});
  check_prints(run, "import subprocess; subprocess.Popen(['sleep', '20']); print('done')", "done\n");
}

void check_endings(const Detonator& run) {
  for (const int code : {125, 137}) {
    const Result result = run("raise SystemExit(" + std::to_string(code) + ")", {});
    CHECK(outcome_of(result) == "exited");
    CHECK(result.exit_code == code);
    CHECK(!result.signal);
  }
  const Result killed = run("import os; os.kill(os.getpid(), 9)", {});
  CHECK(outcome_of(killed) == "signaled");
  CHECK(killed.signal == 9);
  CHECK(!killed.exit_code);

  const Result measured =
      run("import time\nx = b'1' * (50 << 20)\nstart = time.process_time()\nwhile time.process_time() < "
          "start + 0.2: pass",
          {});
  CHECK(measured.cpu_time > 190ms);
  CHECK(measured.duration > 190ms);
  CHECK(measured.peak_memory > MiB(50));
  CHECK(measured.peak_memory < MiB(150));
}

void check_limits(const Detonator& run) {
  const Result late = run("import time; print('so far', end=''); time.sleep(20)", {.timeout = 1s});
  CHECK(late.timed_out());
  CHECK(late.out == "so far");
  CHECK(!late.exit_code);
  CHECK(late.duration >= 1s);
  CHECK(late.duration < 2500ms);

  CHECK(outcome_of(run("x = b'1' * (600 << 20)", {})) == "out_of_memory");
  CHECK(outcome_of(
            run("import subprocess, sys; subprocess.run([sys.executable, '-c', 'x = b\"1\" * (600 << 20)'])",
                {})) == "out_of_memory");

  check_prints(run, "print('x' * 1023)", std::string(1023, 'x') + "\n", {.max_output = KiB(1)});
  const Result flood = run("print('x' * 1024)", {.max_output = KiB(1)});
  CHECK(outcome_of(flood) == "output_limit");
  CHECK(flood.out == std::string(1024, 'x'));

  check_prints(run, R"(
try:
    with open("/tmp/big", "wb") as f:
        for _ in range(100): f.write(bytes(1 << 20))
except OSError as error:
    print(error.strerror)
)",
               "No space left on device\n");
}

}  // namespace husk::test
