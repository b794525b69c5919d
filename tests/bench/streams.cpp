#include <array>

#include "bench/bench.hpp"

namespace husk::bench {
namespace {

const char* const echo = "import sys\nfor line in sys.stdin: print(line, end='', flush=True)";
const char* const count = R"(import sys
print(sys.stdin.buffer.readline().decode(), end="", flush=True)
print(sum(map(len, iter(lambda: sys.stdin.buffer.read1(1 << 20), b""))), flush=True))";

void say_and_hear(process::Child& child, const std::string& line) {
  process::write_all(child.in.get(), line);
  std::string answer;
  for (std::array watched{pollfd{child.out.get(), POLLIN, 0}}; !answer.ends_with('\n');) {
    process::wait_for(watched, process::after(1s));
    if (!process::read_some(child.out.get(), answer)) throw std::runtime_error(process::finish(child).err);
  }
}

// The first line waits out the container's start.

double round_trip(const Words& argv) {
  process::Child child({argv});
  std::vector<double> times(1000);
  for (double& time : times) time = seconds_for([&] { say_and_hear(child, "line\n"); });
  process::finish(child);
  return quantile(times);
}

double large_input(const Words& argv) {
  process::Child child({argv});
  say_and_hear(child, "line\n");
  const std::string piece(100'000, 'x');
  const double time = seconds_for([&] {
    for (int sent = 0; sent < 2000; ++sent) process::write_all(child.in.get(), piece);
    child.close_input();
    say_and_hear(child, "");
  });
  process::finish(child);
  return time;
}

}  // namespace

void measure_streams(const Setup& setup) {
  const auto compare = [&](std::string_view work, const char* code, double (*time)(const Words&)) {
    const Words command{HUSK_CLI, "run", saved(setup.folder + "/stream.py", code)};
    std::array<std::vector<double>, 2> times;
    for (int round = 0; round <= setup.rounds / 4; ++round) {
      times[0].push_back(time(plain_recipe({}, {"python3", "-c", code})));
      times[1].push_back(time(command));
    }
    fmt::print("| {} | {:.2f} ms | {:.2f} ms |\n", work, 1000 * quantile(times[0]),
               1000 * quantile(times[1]));
  };
  fmt::print("\n| Work | The plain recipe | husk run |\n| --- | --- | --- |\n");
  compare("a line's round trip", echo, round_trip);
  compare("200 MB of stdin", count, large_input);
}

}  // namespace husk::bench
