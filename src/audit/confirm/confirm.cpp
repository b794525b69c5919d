#include <husk/audit/confirm.hpp>

#include <mutex>
#include <thread>

#include "audit/confirm/harness.hpp"
#include "audit/confirm/probes.hpp"
#include "audit/confirm/scope.hpp"
#include "audit/confirm/stand_ins.hpp"
#include "audit/confirm/validation.hpp"
#include "process/parallel.hpp"

namespace husk::audit {
namespace {

namespace fs = std::filesystem;
using namespace confirming;

class Confirmer {
 public:
  Confirmer(const fs::path& root, const ConfirmOptions& options)
      : root_(root), options_(options), harness_(root, options) {}

  [[nodiscard]] SettledFinding settle(const Suspect& suspect) const {
    const auto start = std::chrono::steady_clock::now();
    const Question question{suspect.weakness, fresh_canary()};
    const Trace trace = harness_.explore(question, suspect);
    SettledFinding finding = judge(question, trace);
    finding.suspect = suspect;
    finding.duration = std::chrono::steady_clock::now() - start;
    if (options_.fix && finding.verdict == Conclusion::confirmed && !options_.sandbox.cancel.cancelled())
      finding.patch = fix(finding, question, deciding_controls(question, trace));
    return finding;
  }

 private:
  [[nodiscard]] Patch fix(const SettledFinding& finding, Question question,
                          const std::vector<Control>& controls) const {
    // A patch has to close every way in that these inputs have, and not just the flagged one.
    question.every_call = true;
    Patch proposal;
    if (!options_.propose_patch) {
      proposal = harness_.propose(finding.suspect, injected_calls(question, controls));
      if (proposal.diff.empty()) return proposal;
    }
    Changes changes;
    try {
      changes = parse_diff(root_, options_.propose_patch ? options_.propose_patch(finding) : proposal.diff);
    } catch (const Error& error) {
      return {PatchStatus::failed, std::string("there is no patch to try: ") + error.what()};
    }
    question.canary = fresh_canary();
    const Trace after = harness_.replay(question, finding.suspect, controls, changes);
    Patch patch = validate(question, controls, after);
    if (patch.status == PatchStatus::validated) {
      auto doubt = scope_.objection(finding.suspect.location, changes, controls, after.controls);
      if (!doubt) doubt = doubt_of_server(controls, after.controls, !options_.propose_patch);
      if (doubt) patch = {PatchStatus::needs_review, "no probe gets through, but " + *doubt};
    }
    patch.diff = to_diff(changes);
    return patch;
  }

  const fs::path& root_;
  const ConfirmOptions& options_;
  Harness harness_;
  ScopeCheck scope_{root_, options_.sandbox};
};

std::vector<Suspect> scan_for_suspects(const fs::path& root, const ConfirmOptions& options,
                                       ConfirmReport& report) {
  ScanReport scanned = scan({root}, {.jobs = options.jobs, .sandbox = options.sandbox});
  report.skipped = std::move(scanned.skipped);
  std::vector<Suspect> suspects;
  for (const Site& site : scanned.sites) {
    if (site.verdict != Verdict::parameterized)
      suspects.push_back(
          {site.location, Weakness::sql_injection, "sql-" + std::string(to_string(site.verdict))});
  }
  return suspects;
}

}  // namespace

ConfirmReport confirm(const fs::path& repo, const ConfirmOptions& options) {
  const int jobs =
      options.jobs.value_or(std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, 8));
  if (jobs < 1) throw Error(ErrorKind::invalid_input, term("jobs") + " has to be 1 or more");
  const fs::path root = repo_root(repo);
  const Confirmer confirmer(root, options);
  ConfirmReport report;
  std::vector<Suspect> suspects =
      options.findings ? *options.findings : scan_for_suspects(root, options, report);

  // Findings for the same line and class share a run.
  std::map<std::tuple<std::string, int, Weakness>, std::size_t> known;
  std::vector<std::vector<std::size_t>> groups;
  Locator locator(root);
  report.findings.resize(suspects.size());
  for (std::size_t index = 0; index < suspects.size(); ++index) {
    Suspect& suspect = suspects[index];
    std::optional<Obstacle> obstacle = locator.locate(suspect.location);
    if (suspect.weakness == Weakness::other)
      obstacle = Obstacle{"unsupported_class", "husk has no probes for this class"};
    if (obstacle) {
      report.findings[index] = uncertain(*obstacle);
      continue;
    }
    const auto [group, is_new] =
        known.try_emplace({suspect.location.path, suspect.location.line, suspect.weakness}, groups.size());
    if (is_new) groups.emplace_back();
    groups[group->second].push_back(index);
  }

  std::mutex progress;
  std::size_t done = 0;
  if (options.on_progress) options.on_progress(done, groups.size());
  const auto settle = [&](std::size_t group) {
    const SettledFinding finding = confirmer.settle(suspects[groups[group].front()]);
    for (const std::size_t index : groups[group]) report.findings[index] = finding;
    const std::scoped_lock lock(progress);
    if (options.on_progress) options.on_progress(++done, groups.size());
  };
  process::in_parallel(groups.size(), static_cast<std::size_t>(jobs), settle, options.sandbox.cancel);
  if (options.sandbox.cancel.cancelled()) return {.cancelled = true};
  for (std::size_t index = 0; index < suspects.size(); ++index)
    report.findings[index].suspect = std::move(suspects[index]);
  return report;
}

CombinedPatch combine_patches(const fs::path& repo, const ConfirmReport& report) {
  const fs::path root = repo_root(repo);
  CombinedPatch combined;
  Changes changes;
  for (const SettledFinding& finding : report.findings) {
    const bool validated = finding.patch && finding.patch->status == PatchStatus::validated;
    if (validated && !merge(changes, parse_diff(root, finding.patch->diff)))
      combined.left_out.push_back(finding.suspect.location);
  }
  combined.diff = to_diff(changes);
  return combined;
}

}  // namespace husk::audit
