// A scan's report as text, JSON and SARIF.
#include <fmt/format.h>
#include <husk/audit/scan.hpp>

#include <algorithm>

#include "audit/report_json.hpp"
#include "audit/sarif.hpp"
#include "json/syntax.hpp"
#include "text/printable.hpp"

namespace husk::audit {
namespace {

using json::Object;
using text::printable;

std::string_view confidence(const Site& site) {
  return site.confident ? "high" : "low";
}

Object site_object(const Site& site) {
  Object object = location_object(site.location);
  json::append(object, {{"call", site.call},
                        {"function", json::or_null(site.function)},
                        {"verdict", to_string(site.verdict)},
                        {"reason", site.reason},
                        {"confidence", confidence(site)},
                        {"source", site.source ? location_object(*site.source) : json::Value()}});
  return object;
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
    out += fmt::format("{}: skipped{}: {}\n", printable(file.path),
                       file.could_matter ? "" : " (it shows no SQL)", printable(file.reason));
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
  Object object;
  object.push_back({"sites", json::array_of(report.sites, site_object)});
  json::append(object, {{"skipped", json::array_of(report.skipped, skipped_object)},
                        {"files", report.files},
                        {"parsed_files", report.parsed_files},
                        {"ignored_sites", report.ignored_sites}});
  return json::to_text(std::move(object)) + "\n";
}

std::string to_sarif(const ScanReport& report) {
  json::Array results;
  for (const Site& site : report.sites) {
    // Code scanning opens an alert for every result.
    if (site.verdict == Verdict::parameterized) continue;
    const bool concatenated = site.verdict == Verdict::concatenated;
    json::Array related;
    if (site.source) {
      related.emplace_back(Object{
          {"id", 1}, sarif::place(*site.source), {"message", sarif::message("The value comes from here")}});
    }
    const char* const level = !concatenated ? "note" : site.confident ? "error" : "warning";
    results.emplace_back(Object{{"ruleId", fmt::format("sql-{}", to_string(site.verdict))},
                                {"ruleIndex", concatenated ? 0 : 1},
                                {"level", level},
                                {"message", sarif::message(site.call + ": " + site.reason)},
                                sarif::locations(site.location),
                                {"relatedLocations", std::move(related)},
                                sarif::fingerprints(site.location),
                                {"properties", Object{{"confidence", confidence(site)}}}});
  }
  return sarif::log(
      {{"sql-concatenated", "error", "7.5", "089", "A value that isn't constant is spliced into SQL",
        "Pass values as bound parameters, and choose names from a fixed set."},
       {"sql-uncertain", "note", "3.0", "089", "The SQL couldn't be traced to constants",
        "Check where the text comes from, and mark the call with '# husk: ignore' if it is safe."}},
      std::move(results), report.skipped);
}

}  // namespace husk::audit
