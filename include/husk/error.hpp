#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace husk {

enum class ErrorKind {
  invalid_input,       ///< The call was wrong: a limit, a name, an unreadable script.
  engine_unavailable,  ///< No docker or podman client, no daemon, or no permission to use it.
  image_unusable,      ///< The image is missing, or has no Python that husk can use.
  guard_missing,       ///< A guard wasn't in force, so the script wasn't run.
  sandbox_failed,      ///< The container broke down, and the script's result is unknown.
  cleanup_failed,      ///< The engine didn't remove the container that the message names.
};

/// The enumerator's name, as JSON has it.
std::string_view to_string(ErrorKind kind);

/// husk itself failed. A script that fails gives a Result, never an Error.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace husk
