// The hostile and benign jobs of a soak, each with its right end.
#pragma once

#include <husk/detonate.hpp>

namespace husk::test {

/// Long enough that load alone never ends a run.
inline constexpr Seconds ample = std::chrono::seconds(120);

/// `holds` gets the word that was the script's stdin, which no other run has.
struct Kind {
  std::string name;
  std::size_t share;             ///< Where each job has a container.
  std::size_t share_with_reuse;  ///< Low for those that cost a container.
  std::string code;
  Outcome outcome;
  Options options{.timeout = ample};
  std::function<bool(const Result&, const std::string& word)> holds{};
};

/// Every limit that a kind sets, for containers that serve them all.
Options shared_limits();

std::vector<Kind> kinds();

}  // namespace husk::test
