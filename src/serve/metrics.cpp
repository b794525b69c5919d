#include "serve/metrics.hpp"

#include <fmt/format.h>

namespace husk::serve {

void Metrics::count(std::string_view route, int status, const std::string& outcome, Seconds took) {
  ++requests_[{route, status}];
  if (!outcome.empty()) ++outcomes_[outcome];
  Histogram& histogram = durations_[route];
  ++histogram.count;
  histogram.sum += took.count();
  for (std::size_t at = 0; at < bounds.size(); ++at)
    histogram.at_most[at] += took.count() <= bounds[at] ? 1U : 0U;
}

std::string Metrics::text(const Gauges& gauges) const {
  std::string text;
  std::string_view family;
  const auto begin = [&](std::string_view name, std::string_view type, std::string_view help) {
    family = name;
    text += fmt::format("# HELP husk_{0} {2}\n# TYPE husk_{0} {1}\n", name, type, help);
  };
  const auto add = [&](std::string_view labels, auto value) {
    text += fmt::format("husk_{}{} {}\n", family, labels, value);
  };

  begin("requests_total", "counter", "Requests. The status is 499 where the client hung up.");
  for (const auto& [key, count] : requests_)
    add(fmt::format(R"({{route="{}",status="{}"}})", key.first, key.second), count);
  begin("request_duration_seconds", "histogram", "From a request's first byte until its answer is ready.");
  for (const auto& [route, histogram] : durations_) {
    for (std::size_t at = 0; at < bounds.size(); ++at)
      add(fmt::format(R"(_bucket{{route="{}",le="{}"}})", route, bounds[at]), histogram.at_most[at]);
    add(fmt::format(R"(_bucket{{route="{}",le="+Inf"}})", route), histogram.count);
    add(fmt::format(R"(_sum{{route="{}"}})", route), histogram.sum);
    add(fmt::format(R"(_count{{route="{}"}})", route), histogram.count);
  }
  begin("jobs_total", "counter", "Jobs and cells, by how they ended.");
  for (const auto& [outcome, count] : outcomes_) add(fmt::format(R"({{outcome="{}"}})", outcome), count);
  begin("jobs_waiting", "gauge", "Jobs that wait for a container.");
  add("", gauges.queued + gauges.pool.waiting);
  begin("containers", "gauge", "The pool's containers.");
  add(R"({state="starting"})", gauges.pool.starting);
  add(R"({state="idle"})", gauges.pool.idle);
  add(R"({state="busy"})", gauges.pool.lent);
  begin("container_starts_total", "counter", "Containers that became ready.");
  add("", gauges.pool.started);
  begin("container_start_failures_total", "counter", "Containers that didn't.");
  add("", gauges.pool.failed_starts);
  begin("sessions", "gauge", "Sessions that haven't ended.");
  add("", gauges.sessions);
  begin("connections", "gauge", "Open connections.");
  add("", gauges.connections);
  begin("log_lines_dropped_total", "counter", "Lines that stderr didn't take.");
  add("", gauges.dropped_lines);
  return text;
}

}  // namespace husk::serve
