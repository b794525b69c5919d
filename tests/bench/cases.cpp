#include "bench/bench.hpp"

namespace husk::bench {

/// One case after another on both sides, from when the container is up.
void measure_cases(const Setup& setup) {
  BatchJob job{.code = "n = int(input())\nprint(sum(sorted(map(int, input().split()))[: n // 2]))"};
  for (int n = 1; n <= 200; ++n) {
    job.cases.push_back(
        {.input = fmt::format("4\n{} 1 {} 999\n", n, n + 1), .expect_stdout = fmt::format("{}\n", n + 1)});
  }
  const Words bare = unsandboxed(setup, saved(setup.folder + "/cases.py", job.code));
  Pool pool({.size = 1});
  Judge judge(pool);
  std::vector<double> without;
  std::vector<double> with;
  for (int round = 0; round <= setup.rounds / 4; ++round) {
    pool.wait_until_ready();
    without.push_back(seconds_for([&] {
      for (const Case& one : job.cases) {
        if (output_of(bare, *one.input) != one.expect_stdout) throw std::runtime_error("a wrong answer");
      }
    }));
    with.push_back(seconds_for([&] {
      if (const Verdict verdict = judge.run(job); !verdict.passed) throw std::runtime_error(verdict.reason);
    }));
  }
  fmt::print("\n200 cases: {:.2f} s unsandboxed, {:.2f} s with husk, {:.2f} times the rate\n",
             quantile(without), quantile(with), quantile(without) / quantile(with));
}

}  // namespace husk::bench
