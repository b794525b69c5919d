#include "observe/listing.hpp"
#include "support/temp_folder.hpp"

namespace husk::test {
namespace {

TEST_CASE("signals fail no watched call and still interrupt those that block", "[engine][observe][python]") {
  const Result result =
      observed(read_file(in_checkout("tests/observe/signals.py")),
               {.timeout = 120s, .env = {{"ENGINE", std::string(to_string(*here().engine))}}});
  CHECK(result.out == "done\n");
  CHECK(result.err.empty());
}

TEST_CASE("a script that is traced ends and is timed like any other", "[engine][observe]") {
  Pool pool(observing_pool());
  const std::string traced = "import os, signal, time\nsignal.signal(signal.SIGALRM, lambda *_: None)\n";
  CHECK(pool.detonate(traced + "os.kill(os.getpid(), signal.SIGTERM)").signal == 15);
  CHECK(pool.detonate(traced + "os.execv('/bin/sh', ['sh', '-c', 'exit 3'])").exit_code == 3);
  const Result child =
      pool.detonate(traced + "if os.fork(): os.wait()\nelse:\n  while time.process_time() < 1: pass");
  CHECK(child.cpu_time.value().count() > 0.95);
  CHECK(child.cpu_time.value().count() < 1.7);
  CHECK(pool.detonate(traced + "os.fork(); signal.setitimer(0, 1e-5, 1e-5)\nwhile True: os.stat('.')",
                      {.timeout = 500ms})
            .timed_out());
  CHECK(listing(pool.detonate("")).empty());
}

TEST_CASE("the audit hook loads no module and calls nothing that a script has replaced",
          "[engine][observe][python]") {
  const std::string code = R"(
import builtins, os, sys
print(sorted(sys.modules), os.open("main.py", os.O_RDONLY))
for module, name in (os, "getcwd"), (os, "write"), (os, "fstat"), (os.path, "abspath"), (builtins, "isinstance"):
    setattr(module, name, lambda *_, name=name: print(name))
open("../../etc/passwd", "rb").close()
)";
  const Result result = observed(code);
  CHECK(result.out == run_code(code).out);
  CHECK(listing(result) == "python fs_read read /etc/passwd allowed x1 @6\n");
}

}  // namespace
}  // namespace husk::test
