#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "process/descriptor.hpp"

namespace husk::process {

struct Command {
  std::vector<std::string> argv{};  ///< The program is looked up on PATH. No shell is involved.
  std::vector<std::string> env{};   ///< NAME=value entries laid over the caller's environment.
  std::string folder{};             ///< The working directory, if not the caller's.
};

/// A child process in a process group of its own, with default signal settings and no descriptor of the
/// caller's. The destructor kills the group and reaps the child.
class Child {
 public:
  /// Throws std::system_error if the program can't be started.
  explicit Child(const Command& command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { kill(); }

  [[nodiscard]] pid_t pid() const { return pid_; }

  /// Gives the child end-of-file, even if a fork of the caller holds a copy of the descriptor.
  void close_input();

  /// Whether the child ended by the deadline.
  bool wait(Deadline deadline);

  /// It ended a while ago. A stream that is still open and silent is held by a process that it left behind.
  /// Ask before poll(), so that nothing which the child wrote can be missed.
  bool deserted();

  /// Kills its group, even if the child itself has ended, and reaps it.
  void kill() noexcept;

  /// Once it has ended: its exit code, or 128 plus the signal. Empty where the caller ignores SIGCHLD or
  /// reaps all children itself, since the status is then lost.
  [[nodiscard]] std::optional<int> status() const { return status_; }

  /// Whether a signal ended it, which status() can't tell from an exit with the same number.
  [[nodiscard]] bool signaled() const { return signaled_; }

  Descriptor in;
  Descriptor out;
  Descriptor err;

 private:
  bool has_ended() noexcept;
  /// waitid(). False if the child had been reaped already. Only kill() reaps, so that until then the id keeps
  /// naming the group.
  bool look(int flags) noexcept;

  pid_t pid_ = 0;
  bool reaped_ = false;
  bool signaled_ = false;
  std::optional<Deadline> ended_;
  std::optional<int> status_;
};

}  // namespace husk::process
