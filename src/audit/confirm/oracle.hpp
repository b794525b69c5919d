// From a trace to a verdict.
#pragma once

#include "audit/confirm/trace.hpp"

namespace husk::audit::confirming {

/// What a trace is about.
struct Question {
  Weakness weakness = Weakness::other;
  std::string canary{};
  bool every_call = false;  ///< Judge all calls of the class, and not just the flagged one.
};

/// Sets the verdict, its reason and message, and the evidence.
SettledFinding judge(const Question& question, const Trace& trace);

/// Whether the control's last probe confirms the finding, whatever else the trace may come to hold.
bool is_decisive(const Question& question, const Control& control);

/// The controls that a verdict rests on. A helper that hands on its whole argument is injectable by design,
/// so where a caller is injectable too, that is where the fault lies.
std::vector<Control> deciding_controls(const Question& question, const Trace& trace);

/// A call that a probe injected into, for each place where that happened.
std::vector<Call> injected_calls(const Question& question, const std::vector<Control>& controls);

/// A call as the evidence shows it.
std::string spell(const Call& call);

}  // namespace husk::audit::confirming
