// Measures husk beside the other ways of running Python. docs/performance.md has the method.
#pragma once

#include <fmt/format.h>
#include <husk/husk.hpp>

#include "process/run.hpp"

namespace husk::bench {

using namespace std::chrono_literals;
using Words = std::vector<std::string>;

struct Setup {
  std::string
      folder;  ///< Has the virtual environments `bare`, `data` and `peers`, which `./dev bench` makes.
  std::string checkout;
  int rounds = 0;
  Words task_files;
};

void measure_latency(const Setup& setup);
void measure_observing(const Setup& setup);
void measure_streams(const Setup& setup);
void measure_cases(const Setup& setup);
void measure_sessions(const Setup& setup);
void measure_server(const Setup& setup);
void measure_rates(const Setup& setup);

/// The reference solutions with their tests, from a file in HumanEval's form or MBPP's.
Words programs_in(const std::string& file);
void in_parallel(int threads, std::size_t count, const std::function<void(std::size_t)>& job);

inline constexpr const char* data_image = "husk-test-data";

// The other sides, as command lines.
Words unsandboxed(const Setup& setup, const std::string& script);
Words in_bubblewrap(const Setup& setup, const std::string& script);
Words plain_recipe(const Words& extra, const Words& command);

// Both throw unless the run succeeded.
std::string output_of(const Words& argv, const std::string& input = {});
std::string output_of(const Result& result);

/// Returns the path.
std::string saved(const std::string& path, const std::string& code);

double seconds_for(const std::function<void()>& work);
double quantile(std::vector<double> values, double share = 0.5);

}  // namespace husk::bench
