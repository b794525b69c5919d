#include "audit/sarif.hpp"

#include <fmt/format.h>
#include <husk/version.hpp>

#include "json/syntax.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::audit::sarif {
namespace {

using json::Array;
using json::Object;

Object with_text(std::string_view words) {
  return {{"text", words}};
}

Object describe(const Rule& rule) {
  Array tags{"security"};
  if (!rule.cwe.empty()) tags.emplace_back(fmt::format("external/cwe/cwe-{}", rule.cwe));
  return {{"id", rule.id},
          {"name", rule.id},
          {"shortDescription", with_text(rule.title)},
          {"fullDescription", with_text(fmt::format("{}. {}", rule.title, rule.help))},
          {"help", with_text(rule.help)},
          {"defaultConfiguration", Object{{"level", rule.level}}},
          {"properties", Object{{"tags", tags}, {"security-severity", rule.severity}}}};
}

Object notification(const SkippedSource& file) {
  return {{"level", file.could_matter ? "warning" : "note"},
          {"message", message("Skipped: " + file.reason)},
          locations({.path = file.path})};
}

}  // namespace

/// SARIF reads brackets in a message as links, and braces as placeholders.
Object message(std::string_view words) {
  std::string escaped;
  for (const char byte : text::printable(words)) {
    if (byte == '[' || byte == ']' || byte == '\\') escaped += '\\';
    if (byte == '{' || byte == '}') escaped += byte;
    escaped += byte;
  }
  return with_text(escaped);
}

json::Member place(const Location& at) {
  Object physical{
      {"artifactLocation", Object{{"uri", text::percent_encoded(at.path)}, {"uriBaseId", "%SRCROOT%"}}}};
  Object region{{"startLine", at.line}};
  if (!at.code.empty()) region.push_back({"snippet", with_text(at.code)});
  if (at.line >= 1) physical.push_back({"region", std::move(region)});
  return {"physicalLocation", std::move(physical)};
}

json::Member locations(const Location& at) {
  return {"locations", Array{Object{place(at)}}};
}

json::Member fingerprints(const Location& at) {
  return {"partialFingerprints",
          at.line_hash.empty() ? Object() : Object{{"primaryLocationLineHash", at.line_hash}}};
}

std::string log(const std::vector<Rule>& rules, Array results, const std::vector<SkippedSource>& skipped) {
  const Object driver{
      {"name", "husk"}, {"semanticVersion", version()}, {"rules", json::array_of(rules, describe)}};
  const Object invocation{{"executionSuccessful", true},
                          {"toolExecutionNotifications", json::array_of(skipped, notification)}};
  // Lists in braces are copied, so the results are moved in by themselves.
  Object run{{"tool", Object{{"driver", driver}}}, {"invocations", Array{invocation}}};
  run.push_back({"results", std::move(results)});
  Array runs;
  runs.emplace_back(std::move(run));
  Object whole{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}};
  whole.push_back({"runs", std::move(runs)});
  return json::to_text(std::move(whole)) + "\n";
}

}  // namespace husk::audit::sarif
