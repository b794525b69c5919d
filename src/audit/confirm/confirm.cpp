#include <husk/audit/confirm.hpp>

#include <mutex>
#include <thread>

#include "audit/confirm/harness.hpp"
#include "audit/confirm/next_steps.hpp"
#include "audit/confirm/probes.hpp"
#include "audit/confirm/scope.hpp"
#include "audit/confirm/stand_ins.hpp"
#include "audit/confirm/validation.hpp"
#include "process/parallel.hpp"
#include "text/strings.hpp"

namespace husk::audit {
namespace {

namespace fs = std::filesystem;
using namespace confirming;

/// The findings of one class in one function: by line, their indexes in the report. One run may settle
/// several, so one container takes them all, in order.
using Neighbours = std::map<int, std::vector<std::size_t>>;

/// A confirmed bug that awaits its patch.
struct Bug {
  Question question;
  std::vector<Control> controls;
  std::vector<std::size_t> findings;
  std::size_t lines = 0;
};

/// The lines of the findings that a trace settles too: those of the same statement, and those that build or
/// make the very call that a probe got into.
std::set<int> lines_settled(const Inquiry& inquiry, const Trace& trace, const SettledFinding& finding) {
  std::set<int> lines = trace.same_statement;
  lines.insert(inquiry.suspect.location.line);
  if (finding.verdict != Conclusion::confirmed) return lines;
  for (const Call& call : injected_calls(inquiry.question, deciding_controls(inquiry.question, trace))) {
    if (call.stack == finding.evidence.chain && !call.check)
      lines.insert(call.lines.begin(), call.lines.end());
  }
  return lines;
}

/// Scanners file Python's own eval() and exec() under the CWE of commands.
bool only_evaluates(std::string_view code) {
  const std::vector<std::string_view> words = text::split(code, " \t()[]{},=+");
  const auto is_builtin = [](std::string_view word) { return word == "eval" || word == "exec"; };
  const auto starts_programs = [](std::string_view word) {
    return word.starts_with("os.") || word.starts_with("subprocess.") || word == "shell";
  };
  return (text::contains(code, "eval(") || text::contains(code, "exec(")) &&
         std::ranges::any_of(words, is_builtin) && std::ranges::none_of(words, starts_programs);
}

class Confirmer {
 public:
  Confirmer(const fs::path& root, const ConfirmOptions& options)
      : root_(root), options_(options), harness_(root, options) {}

  std::vector<SettledFinding> settle(std::vector<Suspect> suspects, std::size_t jobs) {
    for (Suspect& suspect : suspects) take(std::move(suspect));
    report_progress(0);
    const CancelToken& cancel = options_.sandbox.cancel;
    const auto work = [&](std::size_t) {
      try {
        explore();
      } catch (...) {
        failed_ = true;
        throw;
      }
    };
    process::in_parallel(std::min(jobs, waiting_.size()), jobs, work, cancel);
    const auto mend = [&](std::size_t index) {
      const Bug& bug = bugs_[index];
      const Patch patch = fix(findings_[bug.findings.front()], bug.question, bug.controls);
      for (const std::size_t finding : bug.findings) findings_[finding].patch = patch;
      report_progress(bug.lines);
    };
    process::in_parallel(bugs_.size(), jobs, mend, cancel);
    return std::move(findings_);
  }

 private:
  void take(Suspect suspect) {
    Location& at = suspect.location;
    std::optional<Obstacle> obstacle = locator_.locate(at);
    if (suspect.weakness == Weakness::other)
      obstacle = Obstacle{"unsupported_class", "husk has no probes for this class"};
    if (!obstacle && suspect.weakness == Weakness::command_injection && only_evaluates(at.code))
      suspect.weakness = Weakness::code_injection;
    if (!obstacle) {
      std::vector<std::size_t>& same =
          waiting_[{at.path, locator_.function_above(at), suspect.weakness}][at.line];
      if (same.empty()) places_.push_back(suspect);
      same.push_back(findings_.size());
    }
    findings_.push_back(obstacle ? uncertain(*obstacle) : SettledFinding());
    findings_.back().suspect = std::move(suspect);
  }

  void report_progress(std::size_t more) {
    const std::scoped_lock lock(mutex_);
    if (options_.on_progress) options_.on_progress(done_ += more, places_.size());
  }

  /// On each thread, until no finding is left.
  void explore() {
    Neighbours own;
    std::chrono::steady_clock::time_point start;
    const auto next = [&]() -> std::optional<Inquiry> {
      const std::scoped_lock lock(mutex_);
      if (own.empty() && !waiting_.empty()) own = std::move(waiting_.extract(waiting_.begin()).mapped());
      if (own.empty() || failed_ || options_.sandbox.cancel.cancelled()) return std::nullopt;
      start = std::chrono::steady_clock::now();
      const Suspect& suspect = findings_[own.begin()->second.front()].suspect;
      Inquiry inquiry{{suspect.weakness, fresh_canary()}, suspect};
      for (auto other = std::next(own.begin()); other != own.end() && inquiry.neighbours.size() < 64; ++other)
        inquiry.neighbours.push_back(other->first);
      return inquiry;
    };
    const auto answer = [&](const Inquiry& inquiry, const Trace& trace) {
      SettledFinding finding = judge(inquiry.question, trace);
      finding.duration = std::chrono::steady_clock::now() - start;
      Bug bug{inquiry.question, {}, {}};
      for (const int line : lines_settled(inquiry, trace, finding)) {
        const auto same = own.extract(line);
        if (!same) continue;
        bug.findings.insert(bug.findings.end(), same.mapped().begin(), same.mapped().end());
        ++bug.lines;
      }
      for (const std::size_t index : bug.findings) {
        finding.suspect = findings_[index].suspect;
        findings_[index] = finding;
      }
      if (!options_.fix || finding.verdict != Conclusion::confirmed) return report_progress(bug.lines);
      bug.controls = deciding_controls(inquiry.question, trace);
      const std::scoped_lock lock(mutex_);
      bugs_.push_back(std::move(bug));
    };
    harness_.explore(places_, {next, answer});
  }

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
  Locator locator_{root_};
  std::vector<SettledFinding> findings_;
  std::vector<Suspect> places_;  ///< One finding for each line and class.
  std::atomic<bool> failed_ = false;

  std::mutex mutex_;
  std::map<std::tuple<std::string, int, Weakness>, Neighbours> waiting_;
  std::vector<Bug> bugs_;
  std::size_t done_ = 0;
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
  Confirmer confirmer(root, options);
  ConfirmReport report;
  std::vector<Suspect> suspects =
      options.findings ? *options.findings : scan_for_suspects(root, options, report);
  report.findings = confirmer.settle(std::move(suspects), static_cast<std::size_t>(jobs));
  if (options.sandbox.cancel.cancelled()) return {.cancelled = true};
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
