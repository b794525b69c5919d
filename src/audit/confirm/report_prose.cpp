// A report for people: text and Markdown.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <husk/audit/confirm.hpp>

#include <algorithm>

#include "audit/confirm/repo.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::audit {
namespace {

using text::printable;

/// Each is one printable line.
std::vector<std::pair<std::string_view, std::string>> details(const SettledFinding& finding) {
  const Evidence& evidence = finding.evidence;
  std::vector<std::string> chain(evidence.chain.size());
  std::ranges::transform(evidence.chain, chain.begin(), [](const Frame& frame) {
    return fmt::format("{} ({}:{})", frame.function, frame.path, frame.line);
  });
  if (!evidence.sink.empty()) chain.push_back(evidence.sink);
  std::vector<std::pair<std::string_view, std::string>> all{
      {"code", finding.suspect.location.code},
      {"input", evidence.input.empty() ? "" : evidence.input + " = " + evidence.probe},
      {"chain", fmt::format("{}", fmt::join(chain, " > "))},
      {"control", evidence.control},
      {"probed", evidence.reached}};
  for (const std::string& note : evidence.notes) all.emplace_back("note", note);
  all.emplace_back("next", finding.next_step);
  if (finding.patch)
    all.emplace_back("patch", fmt::format("{}: {}", to_string(finding.patch->status), finding.patch->reason));
  std::erase_if(all, [](const auto& detail) { return detail.second.empty(); });
  for (auto& [label, words] : all) words = printable(words);
  return all;
}

/// Printable, but with its tabs, and with plain newlines.
std::string shown_diff(const std::optional<Patch>& patch, std::string_view indent) {
  std::string shown;
  for (std::string_view line : confirming::lines_of(patch ? patch->diff : "")) {
    line.remove_suffix(line.ends_with("\r\n") ? 2 : 1);
    shown += indent;
    for (std::size_t tab = 0; (tab = line.find('\t')) != std::string_view::npos; line.remove_prefix(tab + 1))
      shown += printable(line.substr(0, tab)) + '\t';
    shown += printable(line) + '\n';
  }
  return shown;
}

std::string summary(const ConfirmReport& report) {
  const auto count = [&](Conclusion verdict) {
    return std::ranges::count(report.findings, verdict, &SettledFinding::verdict);
  };
  std::map<PatchStatus, int> patches;
  for (const SettledFinding& finding : report.findings) {
    if (finding.patch) ++patches[finding.patch->status];
  }
  return fmt::format(
      "{} confirmed, {} not reproduced, {} uncertain{}\n", count(Conclusion::confirmed),
      count(Conclusion::not_reproduced), count(Conclusion::uncertain),
      patches.empty()
          ? ""
          : fmt::format("; patches: {} validated, {} failed, {} for review", patches[PatchStatus::validated],
                        patches[PatchStatus::failed], patches[PatchStatus::needs_review]));
}

/// More backticks than any run in the text.
std::string fence_for(std::string_view words, std::size_t least) {
  std::size_t run = 0;
  for (const char byte : words) least = std::max(least, (run = byte == '`' ? run + 1 : 0) + 1);
  return std::string(least, '`');  // NOLINT(modernize-return-braced-init-list)
}

std::string code_span(std::string_view words) {
  return fmt::format("{0} {1} {0}", fence_for(words, 1), printable(words));
}

}  // namespace

std::string to_text(const ConfirmReport& report) {
  std::string out;
  for (const SettledFinding& finding : report.findings) {
    const Suspect& suspect = finding.suspect;
    const bool named = suspect.weakness == Weakness::other && !suspect.rule.empty();
    out +=
        fmt::format("{}:{}: {}: {}: {}: {}\n", printable(suspect.location.path), suspect.location.line,
                    to_string(finding.verdict), printable(named ? suspect.rule : to_string(suspect.weakness)),
                    finding.reason, printable(finding.message));
    if (suspect.weakness == Weakness::other) continue;
    for (const auto& [label, words] : details(finding)) out += fmt::format("    {:8} {}\n", label, words);
    out += shown_diff(finding.patch, "    ");
  }
  for (const SkippedSource& file : report.skipped)
    out += fmt::format("{}: skipped: {}\n", printable(file.path), printable(file.reason));
  return out + (out.empty() ? "" : "\n") + summary(report);
}

std::string to_markdown(const ConfirmReport& report) {
  std::string out = "# husk confirm\n\n" + summary(report);
  for (const SettledFinding& finding : report.findings) {
    const Suspect& suspect = finding.suspect;
    out += fmt::format("\n## {}: `{}` at {}\n\n- **{}:** {}\n", to_string(finding.verdict),
                       to_string(suspect.weakness),
                       code_span(fmt::format("{}:{}", suspect.location.path, suspect.location.line)),
                       finding.reason, code_span(finding.message));
    if (!suspect.rule.empty()) out += fmt::format("- **rule:** {}\n", code_span(suspect.rule));
    for (const auto& [label, words] : details(finding))
      out += fmt::format("- **{}:** {}\n", label, code_span(words));
    if (const std::string diff = shown_diff(finding.patch, ""); !diff.empty())
      out += fmt::format("\n{0}diff\n{1}{0}\n", fence_for(diff, 3), diff);
  }
  if (!report.skipped.empty()) out += "\n## Not scanned\n\n";
  for (const SkippedSource& file : report.skipped)
    out += fmt::format("- {}: {}\n", code_span(file.path), code_span(file.reason));
  return out;
}

}  // namespace husk::audit
