#include <array>

#include "bench/bench.hpp"

namespace husk::bench {
namespace {

/// Compares the script's own duration, which leaves out the container's start.
void measure_chart(const std::string& example, int rounds) {
  std::string sales = "date,region,amount\n";
  for (int row = 0; row < 100'000; ++row)
    sales += fmt::format("2024-{:02}-{:02},r{},1.5\n", row % 12 + 1, row % 28 + 1, row % 5);
  std::array<std::vector<double>, 2> sides;
  for (int round = 0; round < 2 * rounds; ++round) {
    const bool observe = round % 4 == 1 || round % 4 == 2;
    const Result result = detonate_file(
        example,
        {.image = data_image, .files = {InputFile::from_memory("sales.csv", sales)}, .observe = observe});
    output_of(result);
    sides.at(observe ? 1 : 0).push_back(result.duration.count());
  }
  const double plain = quantile(sides[0]);
  const double observed = quantile(sides[1]);
  fmt::print("chart example, observed / not: {:.2f} ({:.2f} s, {:.2f} s)\n", observed / plain, observed,
             plain);
}

void measure_file_loops(const std::string& script) {
  const auto measure = [&](std::string_view side, const Options& options) {
    fmt::print("microseconds a turn, {}:\n{}", side, output_of(detonate_file(script, options)));
  };
  measure("unobserved", {});
  measure("observed", {.observe = true});
  measure("observed without files", {.observe = true, .watch_files = false});
}

}  // namespace

void measure_observing(const Setup& setup) {
  measure_chart(setup.checkout + "/examples/chart.py", (setup.rounds + 2) / 3);
  measure_file_loops(setup.checkout + "/tests/bench/file_loops.py");
}

}  // namespace husk::bench
