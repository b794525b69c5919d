#include "audit/sarif.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <husk/version.hpp>

#include <algorithm>

#include "text/json.hpp"
#include "text/printable.hpp"

namespace husk::audit::sarif {
namespace {

using text::json_string;

std::string uri(std::string_view path) {
  std::string encoded;
  for (const char byte : path) {
    const bool plain = (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
                       (byte >= '-' && byte <= '9') || byte == '_' || byte == '~';
    encoded += plain ? std::string(1, byte) : fmt::format("%{:02X}", static_cast<unsigned char>(byte));
  }
  return encoded;
}

std::string describe(const Rule& rule) {
  return fmt::format(R"({{"id": "{0}", "name": "{0}", "shortDescription": {{"text": "{3}"}}, )"
                     R"("fullDescription": {{"text": "{3}. {4}"}}, "help": {{"text": "{4}"}}, )"
                     R"("defaultConfiguration": {{"level": "{1}"}}, )"
                     R"("properties": {{"tags": ["security"{5}], "security-severity": "{2}"}}}})",
                     rule.id, rule.level, rule.severity, rule.title, rule.help,
                     rule.cwe.empty() ? "" : fmt::format(R"(, "external/cwe/cwe-{}")", rule.cwe));
}

}  // namespace

/// SARIF reads brackets in a message as links, and braces as placeholders.
std::string message(std::string_view words) {
  std::string escaped;
  for (const char byte : text::printable(words)) {
    if (byte == '[' || byte == ']' || byte == '\\') escaped += '\\';
    if (byte == '{' || byte == '}') escaped += byte;
    escaped += byte;
  }
  return fmt::format(R"({{"text": {}}})", json_string(escaped));
}

std::string place(const Location& at) {
  const std::string snippet =
      at.code.empty() ? "" : fmt::format(R"(, "snippet": {{"text": {}}})", json_string(at.code));
  const std::string region =
      at.line < 1 ? "" : fmt::format(R"(, "region": {{"startLine": {}{}}})", at.line, snippet);
  return fmt::format(
      R"("physicalLocation": {{"artifactLocation": {{"uri": "{}", "uriBaseId": "%SRCROOT%"}}{}}})",
      uri(at.path), region);
}

std::string Fingerprints::next(const Location& at, const std::string& context) {
  // FNV-1a, because a fingerprint has to be the same on every machine.
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : context + '\n' + at.code)
    hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return fmt::format(R"("partialFingerprints": {{"huskSite/v1": "{:016x}:{}"}})", hash,
                     ++repeats_[{at.path, hash}]);
}

std::string log(const std::vector<Rule>& rules, const std::vector<std::string>& results,
                const std::vector<SkippedSource>& skipped) {
  std::vector<std::string> described(rules.size());
  std::ranges::transform(rules, described.begin(), describe);
  std::vector<std::string> notes(skipped.size());
  std::ranges::transform(skipped, notes.begin(), [](const SkippedSource& file) {
    return fmt::format(R"({{"level": "warning", "message": {}, "locations": [{{{}}}]}})",
                       message("Skipped: " + file.reason), place({.path = file.path}));
  });
  return fmt::format(
      R"({{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [{{)"
      R"("tool": {{"driver": {{"name": "husk", "semanticVersion": "{}", "rules": [{}]}}}}, )"
      R"("invocations": [{{"executionSuccessful": true, "toolExecutionNotifications": [{}]}}], "results": [{}]}}]}})"
      "\n",
      version(), fmt::join(described, ", "), fmt::join(notes, ", "), fmt::join(results, ", "));
}

}  // namespace husk::audit::sarif
