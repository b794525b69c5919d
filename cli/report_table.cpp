#include "report_table.hpp"

#include <fmt/format.h>

#include <map>

namespace husk::cli {

std::string report_table(const Report& report) {
  constexpr std::size_t rows_in_category = 10;
  const auto row = [](const auto&... cells) {
    return fmt::format("  {:19}  {:9}  {:7}  {:>4}  {:>5}  {:6}  {}\n", cells...);
  };
  std::string table = report.events.empty()
                          ? "husk: no attempt was observed\n"
                          : "husk: the script tried:\n" +
                                row("CATEGORY", "ACTION", "BLOCKED", "LINE", "COUNT", "SOURCE", "TARGET");
  std::map<Category, std::size_t> seen;
  for (const Event& event : report.events) {
    if (++seen[event.category] > rows_in_category) continue;
    table += row(to_string(event.category), event.action,
                 !event.blocked   ? "unknown"
                 : *event.blocked ? "yes"
                                  : "no",
                 event.line ? std::to_string(*event.line) : "-", event.count, to_string(event.source),
                 event.url.empty() ? event.target : event.target + " for " + event.url);
  }
  for (const auto& [category, count] : seen) {
    if (count > rows_in_category)
      table += fmt::format("  and {} more in {}, which --json lists\n", count - rows_in_category,
                           to_string(category));
  }
  for (const std::string& reason : report.reasons)
    table += fmt::format("husk: the report is incomplete: {}\n", reason);
  return table;
}

}  // namespace husk::cli
