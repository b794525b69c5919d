// Mixed hostile and benign runs from 8 threads. Every outcome has to be right, and nothing may be left.
//
//   husk_soak RUNS [pool|reuse]
#include <fmt/format.h>
#include <husk/pool.hpp>

#include <future>
#include <random>

#include "soak/kinds.hpp"
#include "soak/leftovers.hpp"
#include "support/leaks.hpp"
#include "support/sandbox.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::test {
namespace {

constexpr std::size_t threads = 8;

/// What was wrong, or nothing.
std::string attempt(const Kind& kind, std::size_t number, std::optional<Pool>& pool) {
  Options options = kind.options;
  options.input = fmt::format("run-{}", number);
  options.cancel = CancelToken();
  if (kind.outcome == Outcome::cancelled) options.on_out = [&](std::string_view) { options.cancel.cancel(); };
  try {
    const Result result = pool ? pool->detonate(kind.code, options) : run_code(kind.code, options);
    if (result.outcome == kind.outcome && (!kind.holds || kind.holds(result, options.input))) return {};
    return fmt::format("{}, stdout {}, stderr {}", to_string(result.outcome), text::quote(result.out),
                       text::quote(result.err));
  } catch (const Error& error) {
    return fmt::format("{}: {}", to_string(error.kind()), error.what());
  }
}

bool soak(std::size_t runs, std::string_view mode) {
  const std::vector<Kind> all = kinds();
  std::vector<const Kind*> order;
  while (order.size() < runs) {
    for (const Kind& kind : all)
      order.insert(order.end(), mode == "reuse" ? kind.share_with_reuse : kind.share, &kind);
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
    std::optional<Pool> pool;
    if (!mode.empty()) {
      PoolOptions options = PoolOptions::like(here(shared_limits()));
      options.size = threads / 2;
      options.reuse_containers = mode == "reuse";
      pool.emplace(options);
    }
    std::atomic<std::size_t> next = 0;
    std::vector<std::future<void>> callers(threads);
    for (auto& caller : callers) {
      caller = std::async(std::launch::async, [&] {
        for (std::size_t run = next++; run < runs; run = next++) {
          faults[run] = attempt(*order[run], run, pool);
          if (!faults[run].empty())
            fmt::print(stderr, "run {}, {}: {}\n", run, order[run]->name, faults[run]);
        }
      });
    }
    for (auto& caller : callers) caller.get();
    std::size_t containers = runs;
    if (pool) {
      pool->wait_until_ready();
      containers = pool->counts().started;
      pool->close();
    }
    fmt::print("{} containers\n", containers);
    left = leftovers.find(containers);
  }
  if (const std::string own = leaks.found(); !own.empty()) left.push_back(own);

  for (const Kind& kind : all) {
    std::size_t right = 0;
    for (std::size_t run = 0; run < runs; ++run)
      right += order[run] == &kind && faults[run].empty() ? 1U : 0U;
    fmt::print("{:<22} {:>6} of {} right\n", kind.name, right, std::ranges::count(order, &kind));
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
    const auto runs = husk::text::to_integer<std::size_t>(argc > 1 ? argv[1] : "");
    const std::string_view mode = argc > 2 ? argv[2] : "";
    if (!runs || *runs == 0 || (argc > 2 && mode != "pool" && mode != "reuse"))
      throw std::invalid_argument("give the number of runs, such as 1000, and then pool, reuse or nothing");
    return husk::test::soak(*runs, mode) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "soak: %s\n", error.what());
    return 2;
  }
}
