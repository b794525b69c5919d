#include "soak/kinds.hpp"

#include "support/environment.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"
#include "text/strings.hpp"

namespace husk::test {
namespace {

std::string fixture(const std::string& name) {
  return read_file(in_checkout("fixtures/" + name + ".py"));
}

auto prints(std::string part) {
  return [part = std::move(part)](const Result& result, const std::string&) {
    return result.succeeded() && text::contains(result.out, part);
  };
}

}  // namespace

Options shared_limits() {
  return {.memory = MiB(64), .pids = 16, .tmp_size = MiB(28)};
}

std::vector<Kind> kinds() {
  const Options plain{.timeout = ample};
  const Options small{.timeout = ample, .memory = MiB(64)};
  // The pages of a memfd count for no process, and the one that fills it is smaller than the supervisor.
  const std::string starve_supervisor = R"py(
import os
open("/proc/self/oom_score_adj", "w").write("0")
os.execv("/bin/sh", ["sh", "-c", f"exec head -c 200000000 /dev/zero >&{os.memfd_create('', 0)}"])
)py";
  const std::string litter = R"py(
import json, math, os
for folder in "/tmp", "/dev/shm", "/tmp/home", ".":
    os.mkdir(folder + "/left", 0)
os.umask(0o777), os.nice(1)
math.cos = json.mark = None
print("littered")
)py";
  const std::string look = R"py(
import json, math, os
print(*(sorted(os.listdir(folder)) for folder in ("/tmp", "/dev/shm", ".")), end=" ")
print(oct(os.umask(0)), os.nice(0), math.cos(0), hasattr(json, "mark"))
)py";
  return {
      {"echo", 5, 700, "print(input(), end='')", Outcome::exited, plain,
       [](const Result& result, const std::string& word) {
         return result.succeeded() && result.out == word;
       }},
      {"file",
       2,
       300,
       "open('a', 'w').write(input())",
       Outcome::exited,
       {.timeout = ample, .collect_files = true},
       [](const Result& result, const std::string& word) {
         return result.files.size() == 1 && result.files[0].content == word;
       }},
      {"error", 1, 200, "import json, re; json.loads(input())", Outcome::exited, plain,
       [](const Result& result, const std::string&) {
         return result.exit_code == 1 && text::contains(result.err, "JSONDecodeError");
       }},
      {"litter", 1, 300, litter, Outcome::exited, plain, prints("littered")},
      {"look for litter", 1, 300, look, Outcome::exited, plain,
       prints("['home', 'work'] [] ['main.py'] 0o22 0 1.0 False\n")},
      {"exit 137", 1, 100, "exit(137)", Outcome::exited, plain,
       [](const Result& result, const std::string&) { return result.exit_code == 137; }},
      {"SIGKILL", 1, 1, "import os; os.kill(os.getpid(), 9)", Outcome::signaled, plain,
       [](const Result& result, const std::string&) { return result.signal == 9; }},
      {"spin", 1, 1, fixture("run_forever"), Outcome::timed_out, {.timeout = 500ms}},
      {"cancel", 1, 1, "import time; print(1); time.sleep(60)", Outcome::cancelled},
      {"output flood",
       1,
       1,
       fixture("flood_output"),
       Outcome::output_limit,
       {.timeout = ample, .max_output = MiB(1)}},
      {"fork bomb",
       1,
       1,
       fixture("attempt_fork_bomb"),
       Outcome::exited,
       {.timeout = ample, .pids = 16},
       [](const Result& result, const std::string&) {
         return text::contains(result.out, "blocked=") && !text::contains(result.out, "blocked=0");
       }},
      {"disk flood",
       1,
       8,
       fixture("flood_disk"),
       Outcome::exited,
       {.timeout = ample, .tmp_size = MiB(28)},
       prints("/tmp: No space left")},
      {"daemon", 1, 1, fixture("attempt_linger"), Outcome::exited, plain, prints("container:")},
      {"hostile files",
       1,
       4,
       fixture("leave_hostile_files"),
       Outcome::exited,
       {.timeout = ample, .collect_files = true},
       [](const Result& result, const std::string&) {
         return result.succeeded() && !result.skipped_files.empty();
       }},
      {"OOM of the script", 1, 1, fixture("flood_memory"), Outcome::out_of_memory, small},
      {"OOM of a child", 1, 1, "import os\nif os.fork(): os.wait()\nelse: b'x' * (200 << 20)",
       Outcome::out_of_memory, small},
      // Figures come from the supervisor, so their absence shows that it was the one to die.
      {"OOM of the supervisor", 2, 1, starve_supervisor, Outcome::out_of_memory, small,
       [](const Result& result, const std::string&) { return !result.cpu_time; }},
  };
}

}  // namespace husk::test
