// A report for programs: JSON and SARIF.
#include <fmt/format.h>
#include <husk/audit/confirm.hpp>

#include <algorithm>
#include <array>

#include "audit/report_json.hpp"
#include "audit/sarif.hpp"
#include "json/result.hpp"
#include "json/syntax.hpp"

namespace husk::audit {
namespace {

using json::Array;
using json::Object;
using json::or_null;

Object frame_object(const Frame& frame) {
  return {{"path", frame.path}, {"line", frame.line}, {"function", frame.function}};
}

Object evidence_object(const Evidence& evidence) {
  Object inputs;
  for (const auto& [name, value] : evidence.inputs) inputs.push_back({name, value});
  return {{"entry", or_null(evidence.entry)},
          {"inputs", std::move(inputs)},
          {"input", or_null(evidence.input)},
          {"probe", or_null(evidence.probe)},
          {"chain", json::array_of(evidence.chain, frame_object)},
          {"sink", or_null(evidence.sink)},
          {"control", or_null(evidence.control)},
          {"reached", or_null(evidence.reached)},
          {"notes", evidence.notes}};
}

Object patch_object(const Patch& patch) {
  Object object{{"status", to_string(patch.status)}, {"reason", patch.reason}};
  json::add_bytes(object, "diff", patch.diff);
  return object;
}

Object finding_object(const SettledFinding& finding) {
  Object object = location_object(finding.suspect.location);
  json::append(object, {{"class", to_string(finding.suspect.weakness)},
                        {"rule", or_null(finding.suspect.rule)},
                        {"verdict", to_string(finding.verdict)},
                        {"reason", finding.reason},
                        {"message", finding.message},
                        {"next_step", or_null(finding.next_step)},
                        {"evidence", evidence_object(finding.evidence)},
                        {"patch", finding.patch ? patch_object(*finding.patch) : json::Value()},
                        {"duration_s", json::fixed(finding.duration.count(), 3)}});
  return object;
}

Array code_flows(const std::vector<Frame>& chain) {
  if (chain.empty()) return {};
  const auto step = [](const Frame& frame) {
    return Object{{"location", Object{sarif::place({frame.path, frame.line}),
                                      {"message", sarif::message(frame.function)}}}};
  };
  return {Object{{"threadFlows", Array{Object{{"locations", json::array_of(chain, step)}}}}}};
}

std::string rule_id(Weakness weakness) {
  std::string id(to_string(weakness));
  std::ranges::replace(id, '_', '-');
  return id;
}

}  // namespace

std::string_view to_string(Weakness weakness) {
  return std::array{"sql_injection",  "command_injection", "path_traversal",
                    "code_injection", "deserialization",   "other"}
      .at(static_cast<std::size_t>(weakness));
}

std::string_view to_string(Conclusion conclusion) {
  return std::array{"confirmed", "not_reproduced", "uncertain"}.at(static_cast<std::size_t>(conclusion));
}

std::string_view to_string(PatchStatus status) {
  return std::array{"validated", "failed", "needs_review"}.at(static_cast<std::size_t>(status));
}

std::string to_json(const SettledFinding& finding) {
  return json::to_text(finding_object(finding));
}

std::string to_json(const ConfirmReport& report) {
  const Object object{{"findings", json::array_of(report.findings, finding_object)},
                      {"skipped", json::array_of(report.skipped, skipped_object)}};
  return json::to_text(object) + "\n";
}

std::string to_sarif(const ConfirmReport& report) {
  Array results;
  for (const SettledFinding& finding : report.findings) {
    // Code scanning doesn't read `kind`, and opens an alert of the rule's severity for every result.
    if (finding.verdict == Conclusion::not_reproduced) continue;
    const Suspect& suspect = finding.suspect;
    const bool confirmed = finding.verdict == Conclusion::confirmed;
    const std::string reached =
        finding.evidence.reached.empty() ? "" : ". The sink got: " + finding.evidence.reached;
    const std::string words =
        fmt::format("{} ({}): {}{}", to_string(finding.verdict), finding.reason, finding.message, reached);
    results.emplace_back(Object{{"ruleId", rule_id(suspect.weakness)},
                                {"ruleIndex", static_cast<int>(suspect.weakness)},
                                {"kind", confirmed ? "fail" : "open"},
                                {"level", confirmed ? "error" : "none"},
                                {"message", sarif::message(words)},
                                sarif::locations(suspect.location),
                                {"codeFlows", code_flows(finding.evidence.chain)},
                                sarif::fingerprints(suspect.location),
                                {"properties", Object{{"husk", finding_object(finding)}}}});
  }
  return sarif::log(
      {{rule_id(Weakness::sql_injection), "error", "8.8", "089", "An input changes the structure of SQL",
        "Pass values as bound parameters, and choose names from a fixed set."},
       {rule_id(Weakness::command_injection), "error", "9.8", "078",
        "An input adds a command to what a shell parses",
        "Pass an argument list with no shell, or use shlex.quote."},
       {rule_id(Weakness::path_traversal), "error", "7.5", "022", "An input leads a path out of its folder",
        "Resolve the path, and check that it is within the folder."},
       {rule_id(Weakness::code_injection), "error", "9.3", "094",
        "An input adds code to Python or to a template",
        "Parse data with json or ast.literal_eval, and pass values to a template as its variables."},
       {rule_id(Weakness::deserialization), "error", "9.8", "502", "An input chooses what a loader builds",
        "Use JSON or yaml.safe_load for what a user can send."},
       {rule_id(Weakness::other), "none", "0.0", "", "A finding of a class that husk has no probes for",
        "Review it by hand."}},
      std::move(results), report.skipped);
}

}  // namespace husk::audit
