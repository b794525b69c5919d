#include "audit/confirm/validation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "audit/confirm/probes.hpp"
#include "text/printable.hpp"

namespace husk::audit::confirming {
namespace {

using Calls = std::vector<const Call*>;

/// A guard may well add a check for existence.
Calls actions(const Run& run) {
  Calls calls;
  for (const Call& call : run.calls) {
    if (!call.check) calls.push_back(&call);
  }
  return calls;
}

bool got_through(const Control& control) {
  const auto last =
      std::find_if(control.run.calls.rbegin(), control.run.calls.rend(), std::mem_fn(&Call::flagged));
  return last != control.run.calls.rend() && !last->failure;
}

bool worked(const Control& control) {
  return control.run.end == "returned" && got_through(control);
}

std::optional<Patch> compare_calls(Weakness weakness, const Control& before, const Control& after) {
  const Calls old = actions(before.run);
  const Calls now = actions(after.run);
  if (now.size() < old.size() || after.run.calls.empty()) {
    if (!std::ranges::includes(before.run.hints, after.run.hints))
      return Patch{PatchStatus::needs_review,
                   "the patch only lets listed values through, and the control's isn't one"};
    return Patch{PatchStatus::failed,
                 fmt::format("the control made {} of its {} calls, and {} {}", now.size(), old.size(),
                             after.run.end, text::quote(after.run.result))};
  }
  for (std::size_t index = 0; index < old.size(); ++index) {
    if (now[index]->failure && !old[index]->failure && now.size() == old.size())
      return Patch{PatchStatus::failed, "the control's call now fails with " + *now[index]->failure};
    if (meaning_of(weakness, *old[index]) != meaning_of(weakness, *now[index])) {
      return Patch{PatchStatus::needs_review,
                   fmt::format("the control's call was {}, and is now {}", text::quote(spell(*old[index])),
                               text::quote(spell(*now[index])))};
    }
  }
  for (const Call& asked : before.run.calls) {
    if (asked.check && asked.flagged &&
        std::ranges::count(after.run.calls, asked.resolved, &Call::resolved) == 0)
      return Patch{PatchStatus::needs_review,
                   "the control no longer asks for " + text::quote(asked.resolved)};
  }
  if (now.size() > old.size())
    return Patch{PatchStatus::needs_review,
                 "the control makes a further call: " + text::quote(spell(*now.back()))};
  return std::nullopt;
}

/// How the control's behaviour changed, if it did.
std::optional<Patch> compare(Weakness weakness, const Control& before, const Control& after) {
  const auto outcome = [](const Run& run) { return run.end + " " + text::quote(run.result); };
  const auto same = [](const Run& one, const Run& other) {
    return one.end == other.end && one.result == other.result;
  };
  std::optional<Patch> change = compare_calls(weakness, before, after);
  const bool lost_calls = actions(after.run).size() < actions(before.run).size();
  if (lost_calls || (change && change->status == PatchStatus::failed)) return change;
  if (!same(before.run, after.run)) {
    if (!same(before.run, before.again) && after.run.end == before.run.end)
      return Patch{PatchStatus::needs_review,
                   "the control's result differs from run to run, so it can't be compared"};
    return Patch{PatchStatus::failed,
                 fmt::format("the control {} before, and now {}", outcome(before.run), outcome(after.run))};
  }
  for (const std::string& effect : before.run.effects) {
    if (!after.run.effects.contains(effect))
      return Patch{PatchStatus::failed, "the control no longer " + effect};
  }
  for (const std::string& effect : after.run.effects) {
    if (!before.run.effects.contains(effect))
      return Patch{PatchStatus::needs_review, "the control now " + effect};
  }
  if (!change && before.run.printed != after.run.printed) {
    return Patch{PatchStatus::needs_review,
                 fmt::format("the control printed {} before, and now {}", text::quote(before.run.printed),
                             text::quote(after.run.printed))};
  }
  return change;
}

/// The call that a slot's probes get into first, and the first word of it that they change.
using Place = std::pair<std::size_t, std::ptrdiff_t>;

std::optional<Place> place_of(Weakness weakness, const Control& control, const std::string& slot) {
  const Calls benign = actions(control.run);
  std::optional<Place> first;
  for (const Probe& probe : control.probes) {
    const Calls probed = probe.slot == slot ? actions(probe.run) : Calls();
    for (std::size_t index = 0; index < std::min(benign.size(), probed.size()); ++index) {
      if (probed[index]->stack != benign[index]->stack) break;
      const auto words = meaning_of(weakness, *benign[index]);
      const auto now = meaning_of(weakness, *probed[index]);
      const Place place{index, std::ranges::mismatch(words, now).in1 - words.begin()};
      if (words != now) first = std::min(place, first.value_or(place));
    }
  }
  return first;
}

/// A control can't show a constant that stands in for its own value, or two equal values that changed places.
std::optional<Patch> compare_flows(Weakness weakness, const Control& before, const Control& after) {
  for (const auto& choice : before.choices) {
    const std::string& slot = choice.first;
    const auto old = place_of(weakness, before, slot);
    const auto now = place_of(weakness, after, slot);
    const auto is_stopped = [&](const Probe& probe) {
      return probe.slot == slot && actions(probe.run).size() != actions(after.run).size();
    };
    if (old && !now && std::ranges::none_of(after.probes, is_stopped))
      return Patch{PatchStatus::needs_review, "with the patch, no probe in " + slot + " changes the call"};
    // A probe that got out of its literal changed the word after it.
    if (old && now && weakness == Weakness::sql_injection && now != old &&
        now != Place(old->first, old->second - 1))
      return Patch{PatchStatus::needs_review,
                   "with the patch, " + slot + " goes to another place in the SQL"};
  }
  return std::nullopt;
}

}  // namespace

Patch validate(const Question& question, const std::vector<Control>& before, const Trace& after) {
  const SettledFinding verdict = judge(question, after);
  if (verdict.verdict == Conclusion::confirmed) {
    const Frame at = verdict.evidence.chain.empty() ? Frame() : verdict.evidence.chain.back();
    return {PatchStatus::failed,
            fmt::format("with the patch, {} at {}:{}", verdict.message, at.path, at.line)};
  }
  if (!after.obstacles.empty()) {
    const Obstacle& obstacle = after.obstacles.front();
    return {obstacle.reason == "timeout" ? PatchStatus::needs_review : PatchStatus::failed,
            fmt::format("the patched code doesn't run ({}): {}", obstacle.reason, obstacle.message)};
  }
  if (after.controls.size() != before.size())
    return {PatchStatus::needs_review, "not every control was run again"};

  const bool any_worked = std::ranges::any_of(before, worked);
  std::optional<Patch> doubt;
  for (std::size_t index = 0; index < before.size(); ++index) {
    const Control& control = before[index];
    // An error of the call's own that the patch changes or cures says nothing against it.
    const bool is_second_best = any_worked && !worked(control);
    if (is_second_best && !(got_through(control) && control.run.ended())) continue;
    std::optional<Patch> change = compare(question.weakness, control, after.controls[index]);
    if (!change) change = compare_flows(question.weakness, control, after.controls[index]);
    // What was raised after the call may have been meant, or not.
    if (change && is_second_best) change->status = PatchStatus::needs_review;
    if (change && change->status == PatchStatus::failed) return *change;
    if (!doubt) doubt = change;
  }
  if (doubt) return *doubt;
  if (verdict.verdict == Conclusion::uncertain)
    return {PatchStatus::needs_review, "with the patch: " + verdict.message};
  if (!any_worked) {
    return {PatchStatus::needs_review,
            fmt::format("no probe gets through, but no control worked even before the patch: it {} {}",
                        before.front().run.end, text::quote(before.front().run.result))};
  }
  return {PatchStatus::validated,
          "no probe gets through, and the control makes the same calls with the same result"};
}

}  // namespace husk::audit::confirming
