#pragma once

#include "engine/driver.hpp"
#include "seccomp/filter.hpp"

namespace husk::run {

/// How the tests take a guard away, to see its claim fail. No public call reaches this, and the shared
/// library doesn't export it.
struct Overrides {
  std::function<void(std::vector<engine::GuardRequest>&)> edit_guards{};
  std::function<void(std::vector<seccomp::Rule>&)> edit_filter{};
  std::function<void(std::string& source)> edit_guest{};
  bool check_guards = true;
  std::string group{};  ///< As in engine::Launch.
};

}  // namespace husk::run
