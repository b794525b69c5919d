#pragma once

#include <set>

#include "process/child.hpp"
#include "support/environment.hpp"
#include "support/wrapper.hpp"

namespace husk::test {

/// Finds what this process's runs leave on an engine that others use too. Its containers carry a label, and
/// the engine's events tie volumes and networks to them.
class Leftovers {
 public:
  Leftovers();

  /// A line for each thing left. Call it once, when all of `runs` containers should have come and gone.
  std::vector<std::string> find(std::size_t runs);

 private:
  TempFolder folder_;
  std::string label_;
  ClientWrapper wrapper_;
  ScopedVariable path_;
  std::set<std::string> before_;
  process::Child events_;
};

}  // namespace husk::test
