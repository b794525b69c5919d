// A report for programs: JSON and SARIF.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <husk/audit/confirm.hpp>

#include <algorithm>
#include <array>
#include <sstream>

#include "audit/sarif.hpp"
#include "text/json.hpp"
#include "text/printable.hpp"

namespace husk::audit {
namespace {

using text::json_string;

template <class Items, class Spell>
std::string joined(const Items& items, const Spell& spell) {
  std::string all;
  for (const auto& item : items) all += (all.empty() ? "" : ", ") + spell(item);
  return all;
}

std::string or_null(const std::string& words) {
  return words.empty() ? "null" : json_string(words);
}

std::string to_json(const Evidence& evidence) {
  return fmt::format(
      R"({{"entry": {}, "inputs": {{{}}}, "input": {}, "probe": {}, "chain": [{}], "sink": {}, "control": {}, "reached": {}, "notes": [{}]}})",
      or_null(evidence.entry),
      joined(evidence.inputs,
             [](const auto& input) { return json_string(input.first) + ": " + json_string(input.second); }),
      or_null(evidence.input), or_null(evidence.probe),
      joined(evidence.chain,
             [](const Frame& frame) {
               return fmt::format(R"({{"path": {}, "line": {}, "function": {}}})", json_string(frame.path),
                                  frame.line, json_string(frame.function));
             }),
      or_null(evidence.sink), or_null(evidence.control), or_null(evidence.reached),
      joined(evidence.notes, json_string));
}

std::string to_json(const std::optional<Patch>& patch) {
  if (!patch) return "null";
  std::ostringstream exact;
  if (!text::is_utf8(patch->diff)) {
    text::write_base64(exact << R"(, "diff_base64": ")", patch->diff);
    exact << '"';
  }
  return fmt::format(R"({{"status": "{}", "reason": {}, "diff": {}{}}})", to_string(patch->status),
                     json_string(patch->reason), json_string(patch->diff), exact.str());
}

std::string rule_id(Weakness weakness) {
  std::string id(to_string(weakness));
  std::ranges::replace(id, '_', '-');
  return id;
}

}  // namespace

std::string_view to_string(Weakness weakness) {
  return std::array{"sql_injection", "command_injection", "path_traversal", "other"}.at(
      static_cast<std::size_t>(weakness));
}

std::string_view to_string(Conclusion conclusion) {
  return std::array{"confirmed", "not_reproduced", "uncertain"}.at(static_cast<std::size_t>(conclusion));
}

std::string_view to_string(PatchStatus status) {
  return std::array{"validated", "failed", "needs_review"}.at(static_cast<std::size_t>(status));
}

std::string to_json(const SettledFinding& finding) {
  const Location& at = finding.suspect.location;
  return fmt::format(
      R"({{"path": {}, "line": {}, "code": {}, "class": "{}", "rule": {}, "verdict": "{}", "reason": {}, "message": {}, )"
      R"("next_step": {}, "evidence": {}, "patch": {}, "duration_s": {:.3f}}})",
      json_string(at.path), at.line, json_string(at.code), to_string(finding.suspect.weakness),
      or_null(finding.suspect.rule), to_string(finding.verdict), json_string(finding.reason),
      json_string(finding.message), or_null(finding.next_step), to_json(finding.evidence),
      to_json(finding.patch), finding.duration.count());
}

std::string to_json(const ConfirmReport& report) {
  const auto skipped = [](const SkippedSource& file) {
    return fmt::format(R"({{"path": {}, "reason": {}}})", json_string(file.path), json_string(file.reason));
  };
  return fmt::format("{{\"findings\": [{}], \"skipped\": [{}]}}\n",
                     joined(report.findings, [](const SettledFinding& finding) { return to_json(finding); }),
                     joined(report.skipped, skipped));
}

std::string to_sarif(const ConfirmReport& report) {
  sarif::Fingerprints fingerprints;
  std::vector<std::string> results;
  for (const SettledFinding& finding : report.findings) {
    const Suspect& suspect = finding.suspect;
    const std::string steps = joined(finding.evidence.chain, [](const Frame& frame) {
      return fmt::format(R"({{"location": {{{}, "message": {}}}}})", sarif::place({frame.path, frame.line}),
                         sarif::message(frame.function));
    });
    const bool confirmed = finding.verdict == Conclusion::confirmed;
    const std::string reached =
        finding.evidence.reached.empty() ? "" : ". The sink got: " + finding.evidence.reached;
    results.push_back(fmt::format(
        R"({{"ruleId": "{}", "ruleIndex": {}, "kind": "{}", "level": "{}", "message": {}, "locations": [{{{}}}], )"
        R"("codeFlows": [{}], {}, "properties": {{"husk": {}}}}})",
        rule_id(suspect.weakness), static_cast<int>(suspect.weakness),
        confirmed                                  ? "fail"
        : finding.verdict == Conclusion::uncertain ? "open"
                                                   : "pass",
        confirmed ? "error" : "none",
        sarif::message(fmt::format("{} ({}): {}{}", to_string(finding.verdict), finding.reason,
                                   finding.message, reached)),
        sarif::place(suspect.location),
        steps.empty() ? "" : fmt::format(R"({{"threadFlows": [{{"locations": [{}]}}]}})", steps),
        fingerprints.next(suspect.location, suspect.rule), to_json(finding)));
  }
  return sarif::log(
      {{rule_id(Weakness::sql_injection), "error", "8.8", "089", "An input changes the structure of SQL",
        "Pass values as bound parameters, and choose names from a fixed set."},
       {rule_id(Weakness::command_injection), "error", "9.8", "078",
        "An input adds a command to what a shell parses",
        "Pass an argument list with no shell, or use shlex.quote."},
       {rule_id(Weakness::path_traversal), "error", "7.5", "022", "An input leads a path out of its folder",
        "Resolve the path, and check that it is within the folder."},
       {rule_id(Weakness::other), "none", "0.0", "", "A finding of a class that husk has no probes for",
        "Review it by hand."}},
      results, report.skipped);
}

}  // namespace husk::audit
