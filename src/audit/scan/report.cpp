// A scan's report as text, JSON and SARIF.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <husk/audit/scan.hpp>
#include <husk/version.hpp>

#include <algorithm>
#include <map>

#include "text/json.hpp"
#include "text/printable.hpp"

namespace husk::audit {
namespace {

using text::json_string;
using text::printable;

std::string_view confidence(const Site& site) {
  return site.confident ? "high" : "low";
}

std::string uri(std::string_view path) {
  std::string encoded;
  for (const char byte : path) {
    const bool plain = (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
                       (byte >= '-' && byte <= '9') || byte == '_' || byte == '~';
    encoded += plain ? std::string(1, byte) : fmt::format("%{:02X}", static_cast<unsigned char>(byte));
  }
  return encoded;
}

/// SARIF reads brackets in a message as links, and braces as placeholders.
std::string sarif_message(std::string_view words) {
  std::string escaped;
  for (const char byte : printable(words)) {
    if (byte == '[' || byte == ']' || byte == '\\') escaped += '\\';
    if (byte == '{' || byte == '}') escaped += byte;
    escaped += byte;
  }
  return fmt::format(R"({{"text": {}}})", json_string(escaped));
}

std::string sarif_place(const Location& place) {
  const std::string region =
      place.line == 0 ? ""
                      : fmt::format(R"(, "region": {{"startLine": {}, "snippet": {{"text": {}}}}})",
                                    place.line, json_string(place.code));
  return fmt::format(
      R"("physicalLocation": {{"artifactLocation": {{"uri": "{}", "uriBaseId": "%SRCROOT%"}}{}}})",
      uri(place.path), region);
}

std::string sarif_rule(Verdict verdict, std::string_view level, std::string_view severity,
                       std::string_view title, std::string_view help) {
  return fmt::format(
      R"({{"id": "sql-{0}", "name": "sql-{0}", "shortDescription": {{"text": "{3}"}}, )"
      R"("fullDescription": {{"text": "{3}. {4}"}}, "help": {{"text": "{4}"}}, )"
      R"("defaultConfiguration": {{"level": "{1}"}}, )"
      R"("properties": {{"tags": ["security", "external/cwe/cwe-089"], "security-severity": "{2}"}}}})",
      to_string(verdict), level, severity, title, help);
}

/// FNV-1a, because a fingerprint has to be the same on every machine.
std::uint64_t fingerprint(const Site& site) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : site.function + '\n' + site.location.code) {
    hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  }
  return hash;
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
  std::map<std::pair<std::string, std::uint64_t>, int> repeats;
  for (const Site& site : report.sites) {
    // Code scanning opens an alert for every result.
    if (site.verdict == Verdict::parameterized) continue;
    const bool concatenated = site.verdict == Verdict::concatenated;
    const std::uint64_t hash = fingerprint(site);
    const std::string related =
        site.source ? fmt::format(R"({{"id": 1, {}, "message": {}}})", sarif_place(*site.source),
                                  sarif_message("The value comes from here"))
                    : "";
    results.push_back(fmt::format(
        R"({{"ruleId": "sql-{}", "ruleIndex": {}, "level": "{}", "message": {}, "locations": [{{{}}}], )"
        R"("relatedLocations": [{}], "partialFingerprints": {{"huskSite/v1": "{:016x}:{}"}}, )"
        R"("properties": {{"confidence": "{}"}}}})",
        to_string(site.verdict), concatenated ? 0 : 1,
        !concatenated    ? "note"
        : site.confident ? "error"
                         : "warning",
        sarif_message(site.call + ": " + site.reason), sarif_place(site.location), related, hash,
        ++repeats[{site.location.path, hash}], confidence(site)));
  }
  std::vector<std::string> notes(report.skipped.size());
  std::ranges::transform(report.skipped, notes.begin(), [](const SkippedSource& file) {
    return fmt::format(R"({{"level": "warning", "message": {}, "locations": [{{{}}}]}})",
                       sarif_message("Skipped: " + file.reason), sarif_place({.path = file.path}));
  });
  return fmt::format(
      R"({{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [{{)"
      R"("tool": {{"driver": {{"name": "husk", "semanticVersion": "{}", "rules": [{}, {}]}}}}, )"
      R"("invocations": [{{"executionSuccessful": true, "toolExecutionNotifications": [{}]}}], "results": [{}]}}]}})"
      "\n",
      version(),
      sarif_rule(Verdict::concatenated, "error", "7.5", "A value that isn't constant is spliced into SQL",
                 "Pass values as bound parameters, and choose names from a fixed set."),
      sarif_rule(Verdict::uncertain, "note", "3.0", "The SQL couldn't be traced to constants",
                 "Check where the text comes from, and mark the call with '# husk: ignore' if it is safe."),
      fmt::join(notes, ", "), fmt::join(results, ", "));
}

}  // namespace husk::audit
