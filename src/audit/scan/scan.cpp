#include <husk/audit/scan.hpp>

#include <fmt/format.h>

#include "audit/line_hashes.hpp"
#include "audit/scan/sites.hpp"
#include "text/strings.hpp"

namespace husk::audit {
namespace {

Location locate(const Node& node, int line) {
  constexpr std::size_t longest = 200;
  const Module& module = module_of(node);
  const auto index = static_cast<std::size_t>(line - 1);
  const std::string_view code = index < module.lines.size() ? module.lines[index] : "";
  return {module.shown, std::max(line, 1), std::string(head_of(text::trim(code), longest))};
}

std::string function_around(const Node& node) {
  std::string name;
  for (const Scope* scope = node.scope; scope->outer != nullptr; scope = scope->outer) {
    if (!name.empty()) name.insert(0, ".");
    name.insert(0, scope->node->kind == Kind::lambda ? "<lambda>" : scope->node->text);
  }
  return name;
}

bool is_ignored(const Node& call) {
  const std::set<int>& lines = module_of(call).ignored_lines;
  return lines.contains(call.line) || lines.contains(call.child(Role::callee).last_line) ||
         lines.contains(call.last_line);
}

Site judge(const Finding& finding) {
  const Node& callee = finding.call->child(Role::callee);
  const Value sql = finding.sql.settled();
  Site site{.location = locate(callee, callee.last_line),
            .call = describe(callee),
            .function = function_around(callee),
            .confident = finding.confident};
  if (sql.level == Level::constant) {
    const bool reached = sql.shapes != 0;
    site.verdict = reached ? Verdict::parameterized : Verdict::uncertain;
    site.reason = !reached ? "no value reaches the call"
                  : sql.may_be(shape::statement)
                      ? "the SQL is composed from constants by a library that binds values"
                      : "the SQL is made of constants";
    return site;
  }
  const Node& cause = sql.cause.node->exists() ? *sql.cause.node : *finding.call;
  const std::string spelling = describe(cause);
  const std::string subject = spelling == "(...)" ? "an expression" : "`" + spelling + "`";
  site.source = locate(cause, cause.line);
  if (sql.level == Level::spliced) {
    site.verdict = Verdict::concatenated;
    site.reason = fmt::format("{} is spliced into the SQL, and isn't a constant", subject);
  } else {
    const bool wrapper = cause.kind == Kind::parameter && sql.cause.words == "is a parameter";
    site.reason = fmt::format("{} {}{}", subject, sql.cause.words,
                              wrapper ? ": the callers that were found are sites of their own" : "");
  }
  return site;
}

/// The sites are sorted by path.
void add_line_hashes(const Source& file, std::vector<Site>& sites) {
  std::vector<std::string> hashes;
  for (Site& site :
       std::ranges::equal_range(sites, file.shown, {},
                                [](const Site& each) -> const std::string& { return each.location.path; })) {
    if (site.verdict == Verdict::parameterized) continue;
    if (hashes.empty()) hashes = line_hashes(file.bytes);
    const auto index = static_cast<std::size_t>(site.location.line - 1);
    if (index < hashes.size()) site.location.line_hash = hashes[index];
  }
}

}  // namespace

std::string_view to_string(Verdict verdict) {
  switch (verdict) {
    case Verdict::parameterized: return "parameterized";
    case Verdict::concatenated: return "concatenated";
    case Verdict::uncertain: break;
  }
  return "uncertain";
}

ScanReport scan(const std::vector<std::filesystem::path>& paths, const ScanOptions& options) try {
  const std::vector<Sink> sinks = sink_table(options.sinks);
  Parser parser(options);
  Sources sources =
      read_sources(paths, options, [&](const Source& file) { parser.expect(file.bytes.size()); });
  parser.start();
  Project project(sources, parser);
  std::vector<Finding> findings = find_sites(project, sinks, options.sandbox.cancel);
  parser.close();

  ScanReport report{
      .root = sources.root, .skipped = std::move(sources.skipped), .files = sources.files.size()};
  std::ranges::sort(findings, {}, [](const Finding& finding) {
    const Node& call = *finding.call;
    return std::tuple(std::string_view(module_of(call).shown), call.child(Role::callee).last_line, &call);
  });
  for (const Finding& finding : findings) {
    if (is_ignored(*finding.call)) {
      ++report.ignored_sites;
    } else {
      report.sites.push_back(judge(finding));
    }
  }
  for (const Source& file : sources.files) {
    add_line_hashes(file, report.sites);
    if (file.module) ++report.parsed_files;
    if (!file.refusal.empty()) report.skipped.push_back({file.shown, file.refusal, file.needed});
  }
  std::ranges::sort(report.skipped, {}, &SkippedSource::path);
  return report;
} catch (const Cancelled&) {
  return {.cancelled = true};
}

}  // namespace husk::audit
