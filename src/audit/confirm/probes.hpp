// For each class: the probes, what shows that one took effect, and what makes two calls the same.
#pragma once

#include "audit/confirm/trace.hpp"

namespace husk::audit::confirming {

/// A number that the repo can't know. Nearly every probe holds it.
std::string fresh_canary();

/// In a probe, "{}" stands for the control's value, and "{folder}" for the name of its path's folder. None
/// does anything: it adds a true condition, or names a program, file, function or module that doesn't exist.
std::vector<std::string> probes_for(Weakness weakness, const std::string& canary);

/// Not a probe but a second benign value, which shows what part of a path is the input's.
inline constexpr std::string_view twin_form = "x{}";

/// A guard may refuse a whole probe for its length or its words. So single pieces of syntax are tried too, in
/// a value that is otherwise the control's.
struct Mark {
  std::string_view where;  ///< "start", "inside" or "end".
  std::string_view text;
};
std::vector<Mark> marks_for(Weakness weakness);

enum class Effect {
  names_the_folder,  ///< The input says which folder is meant, so it has none to leave.
  never_flowed,
  rejected,
  neutralised,
  bound,
  in_wider_folder,  ///< It left the control's folder, and a check stops it from going far.
  unknown,          ///< It got to a language that husk doesn't parse.
  injected,
};

/// What a probe did to one call. `benign` has the control's calls that it is compared with.
Effect effect_on(Weakness weakness, const std::string& canary, const Control& control, const Probe& probe,
                 const Call& call, const std::vector<const Call*>& benign);

/// Whether a mark got to the call as syntax, and not as data.
bool is_syntax(Weakness weakness, const Control& control, const Probe& mark, const Call& call,
               const std::vector<const Call*>& benign);

/// The program that would take the mark for an option, if there is one.
std::optional<std::string> takes_as_option(const Probe& mark, const Call& call,
                                           const std::vector<const Call*>& benign);

/// Equal for calls that do the same, as a query with a literal and one with that value bound.
std::vector<std::string> meaning_of(Weakness weakness, const Call& call);

}  // namespace husk::audit::confirming
