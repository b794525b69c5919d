// How a control takes a guard away.
#pragma once

#include <algorithm>

#include "prove/claims.hpp"
#include "run/sandbox.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"

namespace husk::test {

using Flags = std::vector<std::string>;

struct Weakening {
  std::map<std::string, Flags> guards{};       ///< Each of these has its flags replaced.
  std::map<std::string, std::string> guest{};  ///< Each of these pieces of the supervisor's source too.
  bool filter = true;
};

inline run::Overrides overrides_for(const Weakening& weakening, bool check_guards = false) {
  const auto edit_guards = [weakening](std::vector<engine::GuardRequest>& guards) {
    for (const auto& [id, flags] : weakening.guards) {
      const auto guard = std::ranges::find(guards, id, &engine::GuardRequest::guard);
      if (guard == guards.end()) throw std::out_of_range(id);
      guard->words = flags;
    }
  };
  const auto edit_filter = [weakening](std::vector<seccomp::Rule>& rules) {
    if (!weakening.filter) rules.clear();
  };
  const auto edit_guest = [weakening](std::string& source) {
    for (const auto& [old_text, new_text] : weakening.guest) {
      if (const auto at = source.find(old_text); at != std::string::npos)
        source.replace(at, old_text.size(), new_text);
    }
  };
  return {edit_guards, edit_filter, edit_guest, check_guards};
}

inline Result run_weakened(std::string_view code, const Weakening& weakening,
                           const Options& options = here()) {
  return run::detonate({.code = std::string(code)}, options, overrides_for(weakening));
}

inline std::string failure_of(std::string_view claim, const proof::Trial& trial) {
  const proof::Verdict verdict = proof::definition(claim).try_on(trial);
  INFO(verdict.evidence);
  REQUIRE(!verdict.held);
  return verdict.evidence;
}

/// Requires that the claim fails without the guard, and returns the evidence.
inline std::string failure_of(std::string_view claim, const Weakening& weakening,
                              const proof::Target& target = {}) {
  const auto weakened = [&](std::string_view code, const Options& options) {
    return run_weakened(code, weakening, options);
  };
  return failure_of(claim, {here(), weakened, target});
}

}  // namespace husk::test
