// A scan's report as text, JSON and SARIF.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <husk/audit/scan.hpp>

#include <algorithm>

#include "audit/sarif.hpp"
#include "text/json.hpp"
#include "text/printable.hpp"

namespace husk::audit {
namespace {

using text::json_string;
using text::printable;

std::string_view confidence(const Site& site) {
  return site.confident ? "high" : "low";
}

}  // namespace

std::string to_text(const ScanReport& report) {
  std::string out;
  for (const Site& site : report.sites) {
    const Location& at = site.location;
    out += fmt::format("{}:{}: {}{}: {}: {}\n    {}\n", printable(at.path), at.line, to_string(site.verdict),
                       site.confident ? "" : " (low confidence)", printable(site.call),
                       printable(site.reason), printable(at.code));
    if (site.source && (site.source->line != at.line || site.source->path != at.path)) {
      out += fmt::format("    from {}:{}: {}\n", printable(site.source->path), site.source->line,
                         printable(site.source->code));
    }
  }
  for (const SkippedSource& file : report.skipped) {
    out += fmt::format("{}: skipped: {}\n", printable(file.path), printable(file.reason));
  }
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(report.sites, verdict, &Site::verdict);
  };
  return out +
         fmt::format(
             "{}{} concatenated, {} uncertain, {} parameterized, {} ignored; files: {} read, {} skipped\n",
             out.empty() ? "" : "\n", count(Verdict::concatenated), count(Verdict::uncertain),
             count(Verdict::parameterized), report.ignored_sites, report.files, report.skipped.size());
}

std::string to_json(const ScanReport& report) {
  const auto members = [](const Location& at) {
    return fmt::format(R"("path": {}, "line": {}, "code": {})", json_string(at.path), at.line,
                       json_string(at.code));
  };
  std::vector<std::string> sites(report.sites.size());
  std::ranges::transform(report.sites, sites.begin(), [&](const Site& site) {
    return fmt::format(
        R"({{{}, "call": {}, "function": {}, "verdict": "{}", "reason": {}, "confidence": "{}", "source": {}}})",
        members(site.location), json_string(site.call),
        site.function.empty() ? "null" : json_string(site.function), to_string(site.verdict),
        json_string(site.reason), confidence(site), site.source ? "{" + members(*site.source) + "}" : "null");
  });
  std::vector<std::string> skipped(report.skipped.size());
  std::ranges::transform(report.skipped, skipped.begin(), [](const SkippedSource& file) {
    return fmt::format(R"({{"path": {}, "reason": {}}})", json_string(file.path), json_string(file.reason));
  });
  return fmt::format(
      R"({{"sites": [{}], "skipped": [{}], "files": {}, "parsed_files": {}, "ignored_sites": {}}})"
      "\n",
      fmt::join(sites, ", "), fmt::join(skipped, ", "), report.files, report.parsed_files,
      report.ignored_sites);
}

std::string to_sarif(const ScanReport& report) {
  std::vector<std::string> results;
  sarif::Fingerprints fingerprints;
  for (const Site& site : report.sites) {
    // Code scanning opens an alert for every result.
    if (site.verdict == Verdict::parameterized) continue;
    const bool concatenated = site.verdict == Verdict::concatenated;
    const std::string related =
        site.source ? fmt::format(R"({{"id": 1, {}, "message": {}}})", sarif::place(*site.source),
                                  sarif::message("The value comes from here"))
                    : "";
    results.push_back(fmt::format(
        R"({{"ruleId": "sql-{}", "ruleIndex": {}, "level": "{}", "message": {}, "locations": [{{{}}}], )"
        R"("relatedLocations": [{}], {}, )"
        R"("properties": {{"confidence": "{}"}}}})",
        to_string(site.verdict), concatenated ? 0 : 1,
        !concatenated    ? "note"
        : site.confident ? "error"
                         : "warning",
        sarif::message(site.call + ": " + site.reason), sarif::place(site.location), related,
        fingerprints.next(site.location, site.function), confidence(site)));
  }
  return sarif::log(
      {{"sql-concatenated", "error", "7.5", "089", "A value that isn't constant is spliced into SQL",
        "Pass values as bound parameters, and choose names from a fixed set."},
       {"sql-uncertain", "note", "3.0", "089", "The SQL couldn't be traced to constants",
        "Check where the text comes from, and mark the call with '# husk: ignore' if it is safe."}},
      results, report.skipped);
}

}  // namespace husk::audit
