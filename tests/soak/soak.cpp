// Mixed hostile and benign runs from 8 threads. Every outcome has to be right, and nothing may be left.
#include <fmt/format.h>

#include <future>
#include <random>

#include "soak/leftovers.hpp"
#include "support/leaks.hpp"
#include "support/sandbox.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::test {
namespace {

constexpr std::size_t threads = 8;
// Long enough that load alone never ends a run.
constexpr Seconds ample = 120s;

/// `holds` gets the word that was the script's stdin, which no other run has.
struct Kind {
  std::string name;
  std::size_t in_twenty;
  std::string code;
  Outcome outcome;
  Options options{.timeout = ample};
  std::function<bool(const Result&, const std::string& word)> holds{};
};

std::string fixture(const std::string& name) {
  return read_file(in_checkout("fixtures/" + name + ".py"));
}

auto prints(std::string part) {
  return [part = std::move(part)](const Result& result, const std::string&) {
    return result.succeeded() && text::contains(result.out, part);
  };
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
  return {
      {"echo", 5, "print(input(), end='')", Outcome::exited, plain,
       [](const Result& result, const std::string& word) {
         return result.succeeded() && result.out == word;
       }},
      {"file",
       2,
       "open('a', 'w').write(input())",
       Outcome::exited,
       {.timeout = ample, .collect_files = true},
       [](const Result& result, const std::string& word) {
         return result.files.size() == 1 && result.files[0].content == word;
       }},
      {"exit 137", 1, "exit(137)", Outcome::exited, plain,
       [](const Result& result, const std::string&) { return result.exit_code == 137; }},
      {"SIGKILL", 1, "import os; os.kill(os.getpid(), 9)", Outcome::signaled, plain,
       [](const Result& result, const std::string&) { return result.signal == 9; }},
      {"spin", 1, fixture("run_forever"), Outcome::timed_out, {.timeout = 500ms}},
      {"cancel", 1, "import time; print(1); time.sleep(60)", Outcome::cancelled},
      {"output flood",
       1,
       fixture("flood_output"),
       Outcome::output_limit,
       {.timeout = ample, .max_output = MiB(1)}},
      {"fork bomb",
       1,
       fixture("attempt_fork_bomb"),
       Outcome::exited,
       {.timeout = ample, .pids = 16},
       [](const Result& result, const std::string&) {
         return text::contains(result.out, "blocked=") && !text::contains(result.out, "blocked=0");
       }},
      {"disk flood",
       1,
       fixture("flood_disk"),
       Outcome::exited,
       {.timeout = ample, .tmp_size = MiB(8)},
       prints("/tmp: No space left")},
      {"daemon", 1, fixture("attempt_linger"), Outcome::exited, plain, prints("container:")},
      {"hostile files",
       1,
       fixture("leave_hostile_files"),
       Outcome::exited,
       {.timeout = ample, .collect_files = true},
       [](const Result& result, const std::string&) {
         return result.succeeded() && !result.skipped_files.empty();
       }},
      {"OOM of the script", 1, fixture("flood_memory"), Outcome::out_of_memory, small},
      {"OOM of a child", 1, "import os\nif os.fork(): os.wait()\nelse: b'x' * (200 << 20)",
       Outcome::out_of_memory, small},
      // Figures come from the supervisor, so their absence shows that it was the one to die.
      {"OOM of the supervisor", 2, starve_supervisor, Outcome::out_of_memory, small,
       [](const Result& result, const std::string&) { return !result.cpu_time; }},
  };
}

/// What was wrong, or nothing.
std::string attempt(const Kind& kind, std::size_t number) {
  Options options = kind.options;
  options.input = fmt::format("run-{}", number);
  options.cancel = CancelToken();
  if (kind.outcome == Outcome::cancelled) options.on_out = [&](std::string_view) { options.cancel.cancel(); };
  try {
    const Result result = run_code(kind.code, options);
    if (result.outcome == kind.outcome && (!kind.holds || kind.holds(result, options.input))) return {};
    return fmt::format("{}, stdout {}, stderr {}", to_string(result.outcome), text::quote(result.out),
                       text::quote(result.err));
  } catch (const Error& error) {
    return fmt::format("{}: {}", to_string(error.kind()), error.what());
  }
}

bool soak(std::size_t runs) {
  const std::vector<Kind> all = kinds();
  std::vector<const Kind*> order;
  while (order.size() < runs) {
    for (const Kind& kind : all) order.insert(order.end(), kind.in_twenty, &kind);
  }
  std::shuffle(order.begin(), order.end(),
               std::mt19937(1));  // NOLINT(bugprone-random-generator-seed): repeatable
  order.resize(runs);

  const LeakWatch leaks;
  const auto started = process::Clock::now();
  std::vector<std::string> faults(runs);
  std::vector<std::string> left;
  {
    Leftovers leftovers;
    std::atomic<std::size_t> next = 0;
    std::vector<std::future<void>> callers(threads);
    for (auto& caller : callers) {
      caller = std::async(std::launch::async, [&] {
        for (std::size_t run = next++; run < runs; run = next++) {
          faults[run] = attempt(*order[run], run);
          if (!faults[run].empty())
            fmt::print(stderr, "run {}, {}: {}\n", run, order[run]->name, faults[run]);
        }
      });
    }
    for (auto& caller : callers) caller.get();
    left = leftovers.find(runs);
  }
  if (const std::string own = leaks.found(); !own.empty()) left.push_back(own);

  for (const Kind& kind : all) {
    std::size_t right = 0;
    for (std::size_t run = 0; run < runs; ++run)
      right += order[run] == &kind && faults[run].empty() ? 1U : 0U;
    fmt::print("{:<22} {:>4} of {} right\n", kind.name, right, std::ranges::count(order, &kind));
  }
  for (const std::string& thing : left) fmt::print("left: {}\n", thing);
  const auto wrong = std::ranges::count_if(faults, [](const std::string& fault) { return !fault.empty(); });
  fmt::print("{} runs from {} threads in {:.0f} s: {} wrong, {} left behind\n", runs, threads,
             Seconds(process::Clock::now() - started).count(), wrong, left.size());
  return wrong == 0 && left.empty();
}

}  // namespace
}  // namespace husk::test

int main(int argc, char** argv) {
  try {
    const auto runs = husk::text::to_integer<std::size_t>(argc == 2 ? argv[1] : "");
    if (!runs || *runs == 0) throw std::invalid_argument("give the number of runs, such as 1000");
    return husk::test::soak(*runs) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "soak: %s\n", error.what());
    return 2;
  }
}
