//   husk_bench FOLDER CHECKOUT ROUNDS PARTS [TASKS.jsonl...]
//
// PARTS is "all", or names of those below.
#include "bench/bench.hpp"

#include "text/strings.hpp"

int main(int argc, char** argv) try {
  using namespace husk::bench;
  if (argc < 5)
    throw std::invalid_argument("usage: husk_bench FOLDER CHECKOUT ROUNDS PARTS [TASKS.jsonl...]");
  const Setup setup{argv[1], argv[2], std::stoi(argv[3]), {argv + 5, argv + argc}};
  const std::string_view parts = argv[4];
  for (const auto& [name, measure] : {std::pair{"latency", &measure_latency},
                                      {"observing", &measure_observing},
                                      {"streams", &measure_streams},
                                      {"cases", &measure_cases},
                                      {"sessions", &measure_sessions},
                                      {"server", &measure_server},
                                      {"rates", &measure_rates}}) {
    if (parts == "all" || husk::text::contains(parts, name)) measure(setup);
    std::fflush(stdout);
  }
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
