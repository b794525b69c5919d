// Scanners' reports, told apart by their content.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <set>

#include "audit/confirm/repo.hpp"
#include "process/whole_file.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::audit {
namespace {

using Json = nlohmann::json;
using Suspects = std::vector<Suspect>;

/// Null where any step of the way is missing.
const Json& at(const Json& json, std::string_view way) {
  static const Json null;
  const Json* place = &json;
  for (const std::string_view step : text::split(way, "/")) {
    const auto index = text::to_integer<std::size_t>(step);
    if (index ? !place->is_array() || *index >= place->size() : !place->contains(step)) return null;
    place = index ? &(*place)[*index] : &(*place)[std::string(step)];
  }
  return *place;
}

std::string text_at(const Json& json, std::string_view way) {
  const Json& found = at(json, way);
  return found.is_string() ? found.get<std::string>() : found.is_number() ? found.dump() : "";
}

int number_at(const Json& json, std::string_view way) {
  const std::string spelt = text_at(json, way);
  // A table's export writes whole numbers so.
  return text::to_integer<int>(spelt.substr(0, spelt.size() - (spelt.ends_with(".0") ? 2 : 0))).value_or(0);
}

/// The numbers in texts such as "CWE-89: ..." and "external/cwe/cwe-089". Iterating gives a lone text too.
void add_cwes(const Json& labels, std::set<int>& cwes) {
  for (const Json& label : labels) {
    const std::string spelt = text::lower(text_at(label, ""));
    const std::vector<std::string_view> words = text::split(spelt, " -_:/,");
    for (std::size_t index = 0; index < words.size(); ++index) {
      const auto number = text::to_integer<int>(words[index]);
      if (number && (words.size() == 1 || (index > 0 && words[index - 1] == "cwe"))) cwes.insert(*number);
    }
  }
}

Weakness classify(std::set<int> cwes, std::string_view rule) {
  const std::string name = text::lower(rule);
  const std::vector<std::string_view> words = text::split(name, " -_./:");
  const auto has = [&](std::initializer_list<std::string_view> any) {
    return std::ranges::find_first_of(words, any) != words.end();
  };
  // Bandit's checks for exec and eval, which it files under CWE 78, and ruff's copies of them.
  if (has({"b102", "b307", "s102", "s307"})) return Weakness::code_injection;
  // It files settings under CWE 94, and a setting takes no input.
  if (has({"b201", "b612", "b701", "s201", "s612", "s701"})) return Weakness::other;
  for (const int cwe : cwes) {
    if (cwe == 94 || cwe == 95 || cwe == 96 || cwe == 1336) return Weakness::code_injection;
    if (cwe == 502) return Weakness::deserialization;
    if (cwe == 89 || cwe == 564) return Weakness::sql_injection;
    if (cwe == 77 || cwe == 78) return Weakness::command_injection;
    if (cwe == 22 || cwe == 23 || cwe == 35 || cwe == 36 || cwe == 73) return Weakness::path_traversal;
  }
  // These are too general to rule a class out.
  for (const int general : {0, 20, 74, 704, 707, 915, 943}) cwes.erase(general);
  if (!cwes.empty()) return Weakness::other;
  if (has({"sql", "sqli", "rawsql", "sqlinjection"}) || (has({"raw"}) && has({"query"})))
    return Weakness::sql_injection;
  if (has({"command", "cmd", "cmdi", "shell", "subprocess", "commandinjection"}) ||
      (has({"system"}) && has({"os", "call"})))
    return Weakness::command_injection;
  if (has({"traversal", "pathtraversal"}) || (has({"path"}) && has({"injection"})))
    return Weakness::path_traversal;
  if (has({"eval", "exec", "ssti"}) || (has({"code", "template"}) && has({"injection"})))
    return Weakness::code_injection;
  if (has({"deserialization", "deserialisation", "pickle", "marshal"}) || (has({"yaml"}) && has({"load"})))
    return Weakness::deserialization;
  return Weakness::other;
}

std::string first_line(const std::string& snippet) {
  return snippet.substr(0, snippet.find_first_of("\r\n"));
}

Suspect from_semgrep(const Json& result) {
  std::set<int> cwes;
  add_cwes(at(result, "extra/metadata/cwe"), cwes);
  const std::string rule = text_at(result, "check_id");
  const std::string code = first_line(text_at(result, "extra/lines"));
  // The id starts with the folders of the rule's file, which say nothing about the rule.
  const Weakness own = classify(cwes, rule.substr(rule.rfind('.') + 1));
  return {{text_at(result, "path"), number_at(result, "start/line"), code == "requires login" ? "" : code},
          own == Weakness::other ? classify(cwes, rule) : own,
          rule,
          number_at(result, "end/line")};
}

Suspect from_bandit(const Json& result) {
  const int line = number_at(result, "line_number");
  const std::string number = fmt::format("\n{} ", line);
  const std::string code = "\n" + text_at(result, "code");
  const std::size_t start = code.find(number);
  const std::string rule = text_at(result, "test_id") + " " + text_at(result, "test_name");
  return {{text_at(result, "filename"), line,
           start == std::string::npos ? "" : first_line(code.substr(start + number.size()))},
          classify({number_at(result, "issue_cwe/id")}, rule),
          std::string(text::trim(rule))};
}

std::string from_uri(std::string_view uri) {
  if (uri.starts_with("file:")) uri.remove_prefix(uri.starts_with("file://") ? 7 : 5);
  std::string path;
  for (std::size_t index = 0; index < uri.size(); ++index) {
    const auto byte =
        uri[index] == '%' ? text::to_integer<unsigned char>(uri.substr(index + 1, 2), 16) : std::nullopt;
    path += byte ? static_cast<char>(*byte) : uri[index];
    if (byte) index += 2;
  }
  return path;
}

void add_sarif_run(const Json& run, Suspects& suspects) {
  std::map<std::string, const Json*> rules;
  for (const Json& extension : at(run, "tool/extensions")) {
    for (const Json& rule : at(extension, "rules")) rules[text_at(rule, "id")] = &rule;
  }
  for (const Json& rule : at(run, "tool/driver/rules")) rules[text_at(rule, "id")] = &rule;
  for (const Json& result : at(run, "results")) {
    std::string id = text_at(result, result.contains("ruleId") ? "ruleId" : "rule/id");
    const Json& rule = rules.contains(id)
                           ? *rules[id]
                           : at(run, fmt::format("tool/driver/rules/{}", text_at(result, "ruleIndex")));
    if (id.empty()) id = text_at(rule, "id");
    std::set<int> cwes;
    for (const Json* holder : {&rule, &result}) {
      for (const char* way : {"properties/tags", "properties/cwe"}) add_cwes(at(*holder, way), cwes);
    }
    for (const Json& related : at(rule, "relationships")) {
      if (text_at(related, "target/toolComponent/name") == "CWE") add_cwes(at(related, "target/id"), cwes);
    }
    const Json& place = at(result, "locations/0/physicalLocation");
    std::string uri = text_at(place, "artifactLocation/uri");
    if (uri.empty())
      uri = text_at(run, fmt::format("artifacts/{}/location/uri", text_at(place, "artifactLocation/index")));
    const int line = number_at(place, "region/startLine");
    // For a call of several lines, Bandit's context may start too late, and its snippet is then another line.
    const bool is_sound = number_at(place, "contextRegion/startLine") <= line;
    suspects.push_back(
        {{from_uri(uri), line, is_sound ? first_line(text_at(place, "region/snippet/text")) : ""},
         classify(cwes, id + " " + text_at(rule, "name")),
         id,
         number_at(place, "region/endLine")});
  }
}

Location own_location(const Json& entry) {
  return {text_at(entry, "path"), number_at(entry, "line"), text_at(entry, "code")};
}

void add_skipped(const Json& report, std::vector<SkippedSource>& skipped) {
  std::set<std::string> seen;
  const auto add = [&](const std::string& path, const std::string& words) {
    if ((path.ends_with(".py") || path.ends_with(".pyw")) && seen.insert(path).second) {
      skipped.push_back(
          {path, fmt::format("the scanner couldn't read it all ({}): mend that, as by running the "
                             "scanner on a newer Python, or exclude the file there",
                             first_line(words).substr(0, 200))});
    }
  };
  for (const Json& file : at(report, "skipped"))
    skipped.push_back({text_at(file, "path"), text_at(file, "reason"), at(file, "could_matter") != false});
  // Bandit's keys, and Semgrep's.
  for (const Json& error : at(report, "errors"))
    add(text_at(error, "filename") + text_at(error, "path"),
        text_at(error, "reason") + text_at(error, "message"));
  for (const Json& run : at(report, "runs")) {
    for (const char* list : {"toolExecutionNotifications", "toolConfigurationNotifications"}) {
      for (const Json& notice : at(at(run, "invocations/0"), list)) {
        if (at(notice, "level") == "none" || at(notice, "level") == "note") continue;
        add(from_uri(text_at(notice, "locations/0/physicalLocation/artifactLocation/uri")),
            text_at(notice, "message/text"));
      }
    }
  }
}

/// A scanner that broke down still writes a report, and that lists nothing.
bool tells_of_failure(const Json& report) {
  const auto is_fatal = [](const Json& error) {
    return at(error, "level") == "error" && !error.contains("path");
  };
  const auto failed = [](const Json& run) { return at(run, "invocations/0/executionSuccessful") == false; };
  const Json& runs = at(report, "runs");
  const Json& errors = at(report, "errors");
  return (runs.is_array() && runs.empty()) || std::any_of(runs.begin(), runs.end(), failed) ||
         std::any_of(errors.begin(), errors.end(), is_fatal);
}

/// The parser's own callback could count the depth, but with one it takes quadratic time over an array.
void check_depth(std::string_view json) {
  int depth = 0;
  bool in_text = false;
  for (std::size_t index = 0; index < json.size() && depth >= 0; ++index) {
    const char byte = json[index];
    if (byte == '\\') ++index;
    if (byte == '"') in_text = !in_text;
    if (!in_text && (byte == ']' || byte == '}')) --depth;
    if (!in_text && (byte == '[' || byte == '{') && ++depth > 200)
      throw Error(ErrorKind::invalid_input, "the findings are nested too deeply to be a scanner's report");
  }
}

Json parse(std::string_view json) try {
  check_depth(json);
  return Json::parse(json);
} catch (const Json::exception& error) {
  const bool wide = text::contains(json.substr(0, 4), std::string(1, '\0'));
  throw Error(ErrorKind::invalid_input,
              wide ? "the findings are in UTF-16: save them as UTF-8, as the scanner's own output option does"
                   : fmt::format("the findings aren't JSON ({}): ask the scanner for JSON or SARIF",
                                 text::excerpt(error.what())));
}

}  // namespace

Suspects parse_findings(std::string_view json, std::vector<SkippedSource>* skipped) {
  const Json report = parse(json);
  if (skipped != nullptr) {
    add_skipped(report, *skipped);
    if (tells_of_failure(report))
      skipped->push_back(
          {".", "the scanner's report says that it failed, or has no run: mend that, and scan again"});
  }
  const auto unknown = [] {
    return Error(
        ErrorKind::invalid_input,
        "the findings are in an unknown format: give Semgrep's or Bandit's JSON, SARIF, or the JSON of "
        "`husk scan` or `husk confirm`");
  };
  Suspects suspects;
  if (at(report, "runs").is_array()) {
    for (const Json& run : at(report, "runs")) add_sarif_run(run, suspects);
  } else if (at(report, "results").is_array()) {
    const Json& results = at(report, "results");
    const auto has = [&](const char* key) {
      return std::ranges::any_of(results, [&](const Json& result) { return result.contains(key); });
    };
    const bool semgrep = has("check_id");
    if (!results.empty() && !semgrep && !has("test_id")) throw unknown();
    for (const Json& result : results)
      suspects.push_back(semgrep ? from_semgrep(result) : from_bandit(result));
  } else if (at(report, "sites").is_array()) {
    for (const Json& site : at(report, "sites"))
      suspects.push_back({own_location(site), Weakness::sql_injection, "sql-" + text_at(site, "verdict")});
  } else if (at(report, "findings").is_array()) {
    for (const Json& entry : at(report, "findings"))
      suspects.push_back(
          {own_location(entry), classify({}, text_at(entry, "class")), text_at(entry, "rule")});
  } else {
    throw unknown();
  }
  return suspects;
}

Suspects read_findings(const std::filesystem::path& file, std::vector<SkippedSource>* skipped) {
  const std::string json = process::read_whole(file, max_findings_size, "the findings file");
  try {
    return parse_findings(json, skipped);
  } catch (const Error& error) {
    throw Error(error.kind(), text::quote(file.string()) + ": " + error.what());
  }
}

}  // namespace husk::audit
