// Whether a patch changes only what its controls can speak for. guest/husk_fixes/scope.py has the rules.
#pragma once

#include <husk/pool.hpp>

#include <mutex>

#include "audit/confirm/diff.hpp"
#include "audit/confirm/trace.hpp"

namespace husk::audit::confirming {

/// Safe among threads. One container serves every patch, since the source is only parsed.
class ScopeCheck {
 public:
  ScopeCheck(std::filesystem::path root, const Options& sandbox);

  /// Why the patch needs review, if it does. The controls are those before it and after. Throws Error.
  [[nodiscard]] std::optional<std::string> objection(const Location& flagged, const Changes& changes,
                                                     const std::vector<Control>& before,
                                                     const std::vector<Control>& after) const;

 private:
  std::filesystem::path root_;
  Options sandbox_;
  mutable std::once_flag started_;
  mutable std::unique_ptr<Pool> pool_;
};

}  // namespace husk::audit::confirming
