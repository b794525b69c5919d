#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)
namespace husk {

enum class ErrorKind {
  invalid_input,       ///< The call was wrong: a limit, a name, an unreadable script.
  engine_unavailable,  ///< No client, no daemon or cluster, no permission to use it, or no room there.
  image_unusable,      ///< The image is missing, or has no Python that husk can use.
  guard_missing,       ///< A guard wasn't in force, so the script wasn't run.
  sandbox_failed,      ///< The container broke down, and the script's result is unknown.
  cleanup_failed,      ///< The engine didn't remove the container that the message names.
  session_ended,       ///< A Session has expired, was closed, or failed in an earlier call.
};

/// The enumerator's name, as JSON has it.
std::string_view to_string(ErrorKind kind);

/// Gives a front end's own term for an option, such as "tmp_size", or for a call, such as "prove()".
using Wording = std::function<std::string(std::string_view name)>;

/// Stands for an option or a call in the message of an Error, until that is worded.
std::string term(std::string_view name);

/// husk itself failed. A script that fails gives a Result, never an Error.
class Error : public std::runtime_error {
 public:
  /// The subject is the first option in the message unless it is given.
  Error(ErrorKind kind, const std::string& message, std::string_view subject = {});

  [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }

  /// What the error is about: an option, by its name in C++; a guard, for guard_missing; or containers, for
  /// cleanup_failed. Several are separated by spaces. It can be empty.
  [[nodiscard]] const std::string& subject() const noexcept { return parts_->subject; }

  /// The cause and the remedy in a front end's terms. what() has them in those of C++.
  [[nodiscard]] std::string message(const Wording& wording) const;

  /// The message with its terms still open, for making another Error of it.
  [[nodiscard]] const std::string& unworded() const noexcept { return parts_->message; }

  /// The same error with some words, such as a line's number, before its message.
  [[nodiscard]] Error after(const std::string& words) const { return {kind_, words + unworded(), subject()}; }

  /// The same error with this wording in what().
  [[nodiscard]] Error worded(const Wording& wording) const { return {kind_, message(wording), subject()}; }

 private:
  struct Parts {
    std::string message;
    std::string subject;
  };

  ErrorKind kind_;
  std::shared_ptr<const Parts> parts_;  ///< Shared, so that copying an exception can't throw.
};

}  // namespace husk
#pragma GCC visibility pop
