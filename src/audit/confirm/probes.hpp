// For each class: the probes, what shows that one took effect, and what makes two calls the same.
#pragma once

#include "audit/confirm/trace.hpp"

namespace husk::audit::confirming {

/// A number that the repo can't know. Nearly every probe holds it.
std::string fresh_canary();

/// In a probe, "{}" stands for the control's value, and "{folder}" for the name of its path's folder. None
/// does anything: it adds a true condition, names a program that doesn't exist, or a file that doesn't.
std::vector<std::string> probes_for(Weakness weakness, const std::string& canary);

/// Not a probe but a second benign value, which shows what part of a path is the input's.
inline constexpr std::string_view twin_form = "x{}";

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

/// Equal for calls that do the same, as a query with a literal and one with that value bound.
std::vector<std::string> meaning_of(Weakness weakness, const Call& call);

}  // namespace husk::audit::confirming
