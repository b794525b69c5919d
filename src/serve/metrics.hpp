#pragma once

#include <husk/pool.hpp>

#include <array>
#include <map>

namespace husk::serve {

/// Prometheus's text format. No label comes from a request. For one thread.
class Metrics {
 public:
  struct Gauges {
    PoolCounts pool;
    std::size_t queued = 0;
    std::size_t sessions = 0;
    std::size_t connections = 0;
    std::uint64_t dropped_lines = 0;
  };

  void count(std::string_view route, int status, const std::string& outcome, Seconds took);
  [[nodiscard]] std::string text(const Gauges& gauges) const;

 private:
  static constexpr std::array bounds{0.005, 0.01, 0.025, 0.05, 0.1,  0.25, 0.5,
                                     1.0,   2.5,  5.0,   10.0, 30.0, 60.0};
  struct Histogram {
    std::array<std::uint64_t, bounds.size()> at_most{};
    std::uint64_t count = 0;
    double sum = 0;
  };

  std::map<std::pair<std::string_view, int>, std::uint64_t> requests_;
  std::map<std::string_view, Histogram> durations_;
  std::map<std::string, std::uint64_t> outcomes_;
};

}  // namespace husk::serve
