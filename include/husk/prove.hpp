#pragma once

#include <husk/error.hpp>
#include <husk/options.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace husk {

struct Claim {
  std::string id{};
  std::string statement{};
  std::optional<bool> held{};  ///< Empty if it couldn't be checked.
  std::string evidence{};      ///< What was seen, as one printable line.
  std::string remedy{};        ///< Empty if it held.
};

struct Proof {
  std::vector<Claim> claims{};

  /// Every claim was checked, and held.
  [[nodiscard]] bool held() const;
};

/// Attacks the sandbox on the engine, runtime and image that the options name, and says which claims held.
///
/// The attacks are harmless, and run under small limits of their own; each may take Options::timeout. The
/// options' limits are checked by their effective values. It takes some seconds, and leaves nothing behind.
/// Of the options it takes only container(), the timeout and the token, so a run's own can be passed.
/// Throws Error if no container can be started at all.
Proof prove(const Options& options = {});

/// What husk doesn't protect against, however the proof comes out.
const std::vector<std::string_view>& standing_limits();

}  // namespace husk
#pragma GCC visibility pop
