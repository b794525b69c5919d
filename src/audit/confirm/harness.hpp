// Runs the guest's harness and its fix rules, each time in a new container.
#pragma once

#include "audit/confirm/diff.hpp"
#include "audit/confirm/oracle.hpp"

namespace husk::audit::confirming {

class Harness {
 public:
  /// Throws invalid_input for a repo that is too large, or a set-up file that can't be read.
  Harness(std::filesystem::path root, const ConfirmOptions& options);

  /// Looks for controls that reach the flagged line, and probes them. Unless a patch is wanted, which has to
  /// close every way in, it stops at the first probe that confirms.
  [[nodiscard]] Trace explore(const Question& question, const Suspect& suspect) const;

  /// Runs and probes the same controls on a patched copy.
  [[nodiscard]] Trace replay(const Question& question, const Suspect& suspect,
                             const std::vector<Control>& controls, const Changes& changes) const;

  /// A diff from husk's rules for those calls. Without one, the reason says why.
  [[nodiscard]] Patch propose(const Suspect& suspect, const std::vector<Call>& calls) const;

 private:
  std::filesystem::path root_;
  std::optional<std::string> setup_;
  bool exhaustive_;
  Options sandbox_;
};

}  // namespace husk::audit::confirming
