#include <array>
#include <sstream>

#include "bench/bench.hpp"

namespace husk::bench {
namespace {

void run_trivial_cell(Session& session) {
  if (session.run("6 * 7").value != "42") throw std::runtime_error("a cell went wrong");
}

}  // namespace

void measure_sessions(const Setup& setup) {
  Pool pool({.size = 1});
  std::array<std::vector<double>, 4> times;
  auto& [kernel_start, kernel_cell, first_cell, later_cell] = times;
  for (int round = 0; round <= setup.rounds / 2; ++round) {
    pool.wait_until_ready();
    std::istringstream(
        output_of({setup.folder + "/jupyter/bin/python", setup.checkout + "/tests/bench/kernel.py"})) >>
        kernel_start.emplace_back() >> kernel_cell.emplace_back();
    std::optional<Session> session;
    first_cell.push_back(seconds_for([&] { run_trivial_cell(session.emplace(pool.session())); }));
    pool.wait_until_ready();
    std::vector<double> cells(200);
    for (double& time : cells) time = seconds_for([&] { run_trivial_cell(*session); });
    later_cell.push_back(quantile(cells));
  }
  const auto row = [](std::string_view work, double kernel, double own) {
    fmt::print("| {} | {:.2f} ms | {:.2f} ms | {:.3f} |\n", work, 1000 * kernel, 1000 * own, own / kernel);
  };
  fmt::print("\n| Work | ipykernel | husk | Ratio |\n| --- | --- | --- | --- |\n");
  row("start, and the first cell", quantile(kernel_start), quantile(first_cell));
  row("a later cell", quantile(kernel_cell), quantile(later_cell));
}

}  // namespace husk::bench
