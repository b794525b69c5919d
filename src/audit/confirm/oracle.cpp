#include "audit/confirm/oracle.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "audit/confirm/next_steps.hpp"
#include "audit/confirm/probes.hpp"
#include "json/syntax.hpp"
#include "text/strings.hpp"

namespace husk::audit::confirming {
namespace {

using Calls = std::vector<const Call*>;

/// What one probe did, at its worst.
struct ProbeResult {
  const Control* control = nullptr;
  const Probe* probe = nullptr;
  const Call* call = nullptr;
  Effect effect = Effect::rejected;
};

bool confirms(const ProbeResult& result) {
  const std::string& slot = result.probe->slot;
  return result.effect == Effect::injected && !slot.starts_with("session:") && !slot.starts_with("stored:");
}

class Judge {
 public:
  Judge(const Question& question, const std::vector<Control>& controls) : question_(question) {
    for (const Control& control : controls) {
      uses_files_ |= std::ranges::any_of(
          control.run.calls, [&](const Call& call) { return !call.check && is_flagged(control, call); });
    }
  }

  [[nodiscard]] Calls judged(const Control& control, const Run& run) const {
    Calls calls;
    for (const Call& call : run.calls) {
      // Code may well ask whether a path exists before it checks where that leads.
      if (is_flagged(control, call) && (!call.check || call.direct || !uses_files_)) calls.push_back(&call);
    }
    return calls;
  }

  /// The control's calls that a probed one is compared with.
  [[nodiscard]] Calls counterparts(const Control& control, const Call& call) const {
    const Calls all = judged(control, control.run);
    Calls benign = all;
    std::erase_if(benign, [&](const Call* other) { return other->stack != call.stack; });
    return benign.empty() ? all : benign;
  }

  [[nodiscard]] Effect effect(const Control& control, const Probe& probe, const Call& call) const {
    const Calls benign = counterparts(control, call);
    const Effect found = effect_on(question_.weakness, question_.canary, control, probe, call, benign);
    const bool same =
        std::ranges::any_of(benign, [&](const Call* other) { return spell(*other) == spell(call); });
    return found == Effect::never_flowed && !same ? Effect::neutralised : found;
  }

  [[nodiscard]] ProbeResult result_of(const Control& control, const Probe& probe) const {
    ProbeResult worst{&control, &probe};
    for (const Call* call : judged(control, probe.run)) {
      const Effect found = effect(control, probe, *call);
      if (worst.call == nullptr || found > worst.effect) worst = {&control, &probe, call, found};
    }
    return worst;
  }

 private:
  /// A probe can change a text so much that the harness no longer links it to the flagged statement.
  [[nodiscard]] bool is_flagged(const Control& control, const Call& call) const {
    const auto same_place = [&](const Call& other) { return other.flagged && other.stack == call.stack; };
    return question_.every_call || call.flagged || std::ranges::any_of(control.run.calls, same_place);
  }

  const Question& question_;
  bool uses_files_ = false;
};

Evidence evidence_of(const Judge& judge, const ProbeResult& result) {
  const Control& control = *result.control;
  Evidence evidence{.entry = control.name.empty() ? control.path : control.path + ": " + control.name,
                    .notes = control.notes};
  for (const auto& [slot, choice] : control.choices)
    evidence.inputs[slot] = choice.text.empty() ? "(" + choice.shape + ")" : choice.text;
  if (result.probe != nullptr)
    std::tie(evidence.input, evidence.probe) = std::tie(result.probe->slot, result.probe->text);
  const Calls benign = judge.judged(control, control.run);
  const auto same = std::ranges::find_if(
      benign, [&](const Call* call) { return result.call != nullptr && call->stack == result.call->stack; });
  const Call* const before = same != benign.end() ? *same : benign.empty() ? nullptr : benign.back();
  if (before != nullptr) evidence.control = spell(*before);
  if (result.call != nullptr) evidence.reached = spell(*result.call);
  if (const Call* const shown = result.call != nullptr ? result.call : before)
    std::tie(evidence.chain, evidence.sink) = std::tie(shown->stack, shown->api);
  return evidence;
}

/// Why a probe that injected nothing proves nothing either.
std::optional<Obstacle> doubt(const Question& question, const ProbeResult& result) {
  const Run& run = result.probe->run;
  const std::string& slot = result.probe->slot;
  if (result.effect == Effect::injected)
    return Obstacle{"stored_input", slot + " is injectable, but the server keeps that value"};
  if (result.effect == Effect::unknown)
    return Obstacle{
        "unparsed_language",
        slot + (question.weakness == Weakness::command_injection
                    ? " may choose the program, or reach an interpreter whose input husk doesn't parse"
                    : " gets to the call, and husk can't tell what it could do there")};
  if (result.effect == Effect::in_wider_folder)
    return Obstacle{"wider_folder",
                    slot + " can leave the control's folder, but a check stops it further out"};
  if (run.dropped) return Obstacle{"too_many_calls", "the calls were too many or too long to record"};
  if (result.call != nullptr) return std::nullopt;
  if (!run.ended()) return Obstacle{run.end == "timeout" ? "timeout" : "crash", "with a probe in " + slot};
  const auto broken = std::ranges::find_if(run.calls, [&](const Call& call) {
    return call.failure && text::contains(call.text, question.canary) && !call.stack.empty();
  });
  if (broken == run.calls.end() || question.weakness != Weakness::sql_injection) return std::nullopt;
  return Obstacle{"masked", fmt::format("a probe in {} broke the query at {}:{} first", slot,
                                        broken->stack.back().path, broken->stack.back().line)};
}

/// Why the guard that a mark got past isn't shown to stop an attack.
std::optional<Obstacle> doubt_of_mark(const Question& question, const Judge& judge,
                                      const ProbeResult& result) {
  const Probe& mark = *result.probe;
  const Calls benign = judge.counterparts(*result.control, *result.call);
  if (is_syntax(question.weakness, *result.control, mark, *result.call, benign)) {
    return Obstacle{
        "weak_guard",
        fmt::format("no whole probe in {} got through, but {} gets to the call as syntax", mark.slot,
                    mark.form.size() > 8
                        ? "a long run of " + json::to_text(mark.form.substr(mark.form.size() - 1))
                        : json::to_text(mark.form))};
  }
  // A patch answers for the syntax that it was made against.
  const auto program = question.every_call ? std::nullopt : takes_as_option(mark, *result.call, benign);
  if (!program) return std::nullopt;
  return Obstacle{"option",
                  fmt::format("{} adds no command, but can become an option of {}", mark.slot, *program)};
}

SettledFinding confirmed(Weakness weakness, const std::string& slot) {
  static const std::map<Weakness, std::pair<const char*, const char*>> words{
      {Weakness::sql_injection, {"structure_changed", "changed the SQL's structure"}},
      {Weakness::command_injection, {"command_added", "added a command"}},
      {Weakness::path_traversal, {"folder_left", "led out of the folder"}},
      {Weakness::code_injection, {"code_added", "became code"}},
      {Weakness::deserialization, {"object_chosen", "chose what the loader builds"}}};
  const auto [reason, action] = words.at(weakness);
  return {.verdict = Conclusion::confirmed,
          .reason = reason,
          .message = fmt::format("a probe in {} {}", slot, action)};
}

/// What stopped a slot's probes. Where some were refused, the rest were harmless there anyway.
Effect overall_effect(const std::set<Effect>& effects) {
  for (const Effect effect :
       {Effect::bound, Effect::names_the_folder, Effect::rejected, Effect::neutralised}) {
    if (effects.contains(effect)) return effect;
  }
  return Effect::never_flowed;
}

SettledFinding not_reproduced(const std::map<std::string, std::set<Effect>>& by_slot, Effect furthest) {
  static const std::map<Effect, std::pair<const char*, const char*>> words{
      {Effect::names_the_folder, {"", "names the folder"}},
      {Effect::never_flowed, {"never_flowed", "never flowed there"}},
      {Effect::rejected, {"rejected", "was rejected"}},
      {Effect::neutralised, {"neutralised", "was neutralised"}},
      {Effect::bound, {"bound", "was bound"}}};
  std::vector<std::string> summaries;
  summaries.reserve(by_slot.size());
  for (const auto& [slot, effects] : by_slot) {
    // Every request has made-up names, such as "header:(key)", and most code never looks at them.
    const Effect effect = overall_effect(effects);
    if (effect != Effect::never_flowed || !slot.ends_with(')'))
      summaries.push_back(slot + " " + words.at(effect).second);
  }
  return {.verdict = Conclusion::not_reproduced,
          .reason = words.at(furthest).first,
          .message = summaries.empty() ? "the call ran, and its text is made of constants"
                                       : fmt::format("the call ran, and {}", fmt::join(summaries, ", "))};
}

SettledFinding settle(const Question& question, const std::vector<Control>& controls,
                      const std::vector<Obstacle>& gaps) {
  const Judge judge(question, controls);
  const auto with_evidence = [&](SettledFinding finding, const ProbeResult& result) {
    finding.evidence = evidence_of(judge, result);
    return finding;
  };
  std::optional<SettledFinding> doubted;
  std::map<std::string, std::set<Effect>> by_slot;
  std::map<Effect, ProbeResult> examples{{Effect::never_flowed, {&controls.front()}}};
  for (const Control& control : controls) {
    if (!control.complete && !doubted)
      doubted = with_evidence(uncertain({"timeout", "not every probe was run"}), {&control});
    for (const Probe& probe : control.probes) {
      if (probe.form == twin_form) continue;
      const ProbeResult result = judge.result_of(control, probe);
      if (confirms(result)) return with_evidence(confirmed(question.weakness, probe.slot), result);
      if (const auto obstacle = doubt(question, result); obstacle && !doubted)
        doubted = with_evidence(uncertain(*obstacle), result);
      by_slot[probe.slot].insert(result.effect);
      examples.emplace(result.effect, result);
    }
  }
  if (doubted) return *doubted;
  for (const Control& control : controls) {
    for (const Probe& mark : control.marks) {
      if (!mark.run.ended() && judge.judged(control, mark.run).empty())
        return with_evidence(uncertain(*doubt(question, {&control, &mark})), {&control, &mark});
      for (const Call* call : judge.judged(control, mark.run)) {
        const ProbeResult result{&control, &mark, call};
        if (const auto obstacle = doubt_of_mark(question, judge, result))
          return with_evidence(uncertain(*obstacle), result);
      }
    }
  }
  if (!gaps.empty()) return with_evidence(uncertain(gaps.front()), {&controls.front()});
  Effect furthest = Effect::never_flowed;
  for (const auto& [slot, effects] : by_slot) furthest = std::max(furthest, overall_effect(effects));
  return with_evidence(not_reproduced(by_slot, furthest), examples.at(furthest));
}

}  // namespace

std::string spell(const Call& call) {
  if (!call.resolved.empty()) return call.resolved;
  if (!call.argv.empty())
    return call.argv.size() == 3 && call.argv[2] == call.text ? call.text : json::to_text(call.argv);
  std::vector<std::string> values(call.bound.size());
  std::ranges::transform(call.bound, values.begin(), [](const auto& value) { return value.second; });
  return values.empty() ? call.text : call.text + " with " + json::to_text(values);
}

bool is_decisive(const Question& question, const Control& control) {
  if (control.probes.back().form == twin_form) return false;
  const ProbeResult last = Judge(question, {}).result_of(control, control.probes.back());
  return confirms(last) && !control.whole && (!last.call->check || last.call->direct);
}

std::vector<Control> deciding_controls(const Question& question, const Trace& trace) {
  std::vector<Control> callers = trace.controls;
  std::erase_if(callers, [](const Control& control) { return control.whole; });
  return injected_calls(question, callers).empty() ? trace.controls : callers;
}

std::vector<Call> injected_calls(const Question& question, const std::vector<Control>& controls) {
  const Judge judge(question, controls);
  std::vector<Call> calls;
  for (const Control& control : controls) {
    for (const Probe& probe : control.probes) {
      for (const Call* call : judge.judged(control, probe.run)) {
        const bool is_new = std::ranges::find(calls, call->stack, &Call::stack) == calls.end();
        if (is_new && judge.effect(control, probe, *call) == Effect::injected) calls.push_back(*call);
      }
    }
  }
  return calls;
}

SettledFinding judge(const Question& question, const Trace& trace) {
  // A harness that died or hung may not have got as far as looking for gaps.
  std::vector<Obstacle> gaps = trace.gaps;
  std::ranges::copy_if(trace.obstacles, std::back_inserter(gaps), [](const Obstacle& obstacle) {
    return obstacle.reason == "crash" || obstacle.reason == "timeout";
  });
  if (!trace.controls.empty()) return settle(question, deciding_controls(question, trace), gaps);
  return uncertain(trace.obstacles.empty() ? Obstacle{"crash", "the harness ended without a word"}
                                           : trace.obstacles.front());
}

}  // namespace husk::audit::confirming
