// What husk claims, and how each claim is tried. `husk prove`, the gate and its controls all use this.
#pragma once

#include "prove/trial.hpp"

namespace husk::proof {

struct Definition {
  std::string_view id;
  std::string_view statement;
  std::string_view fixture;
  std::vector<std::string_view> guards;  ///< The findings of the check from inside that it rests on.
  Verdict (*check)(const Trial& trial, std::string_view fixture);

  [[nodiscard]] Verdict try_on(const Trial& trial) const { return check(trial, fixture); }
};

const std::vector<Definition>& definitions();

/// Throws std::out_of_range.
const Definition& definition(std::string_view id);

}  // namespace husk::proof
