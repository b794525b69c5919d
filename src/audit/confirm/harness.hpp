// Runs the guest's harness and its fix rules in containers.
#pragma once

#include "audit/confirm/diff.hpp"
#include "audit/confirm/oracle.hpp"

namespace husk::audit::confirming {

/// One finding, as the harness is asked about it.
struct Inquiry {
  Question question{};
  Suspect suspect{};
  std::vector<int> neighbours{};  ///< The lines of the other findings of its class in its function.
};

/// Where a container gets its findings from, one at a time, and where their traces go.
struct Inquiries {
  std::function<std::optional<Inquiry>()> next{};
  std::function<void(const Inquiry&, Trace)> answer{};
};

class Harness {
 public:
  /// Throws invalid_input for a repo that is too large, or a set-up file that can't be read.
  Harness(std::filesystem::path root, const ConfirmOptions& options);

  /// For each finding, looks for controls that reach the flagged line, and probes them. Unless a patch is
  /// wanted, which has to close every way in, it stops at the first probe that confirms. The findings share a
  /// container for as long as nothing goes wrong in it. `all` has every finding that may be asked about.
  void explore(const std::vector<Suspect>& all, const Inquiries& inquiries) const;

  /// Runs and probes the same controls on a patched copy, in a new container.
  [[nodiscard]] Trace replay(const Question& question, const Suspect& suspect,
                             const std::vector<Control>& controls, const Changes& changes) const;

  /// A diff from husk's rules for those calls. Without one, the reason says why.
  [[nodiscard]] Patch propose(const Suspect& suspect, const std::vector<Call>& calls) const;

 private:
  class Conversation;

  std::filesystem::path root_;
  std::optional<std::string> setup_;
  bool exhaustive_;
  Options sandbox_;
};

}  // namespace husk::audit::confirming
