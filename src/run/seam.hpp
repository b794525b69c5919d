#pragma once

#include <functional>

#include "engine/docker/hardening.hpp"
#include "seccomp/filter.hpp"

namespace husk::run {

/// How the tests take a guard away, to see its claim fail. No public call reaches this.
struct Seam {
  std::function<void(std::vector<engine::Guard>&)> edit_guards{};
  std::function<void(std::vector<seccomp::Rule>&)> edit_filter{};
  std::function<void(std::string& source)> edit_guest{};
  bool check_guards = true;
};

}  // namespace husk::run
