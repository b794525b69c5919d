#pragma once

#include <husk/error.hpp>
#include <husk/units.hpp>

#include <map>
#include <optional>
#include <string>

#include "process/deadline.hpp"

namespace husk::engine {

/// What a wait on a container's stream wakes for.
struct Interest {
  bool sending = false;   ///< Room for more bytes.
  bool receiving = true;  ///< Without it, the container's output is left to back up.
  int also = -1;          ///< A descriptor of the caller's that becomes readable.
};

/// One container of any engine: a byte stream to its supervisor, its facts, why it ended, and its removal.
/// The supervisor exits with 0 when its stream ends. For one thread at a time.
class Container {
 public:
  Container() = default;
  Container(const Container&) = delete;
  Container& operator=(const Container&) = delete;
  /// Removes it if nobody has. Only remove() can report a failure.
  virtual ~Container() = default;

  [[nodiscard]] virtual const std::string& name() const = 0;

  /// Sends what fits at once, and returns the count. What can no longer arrive counts as sent.
  virtual std::size_t send(std::string_view bytes) = 0;

  /// Waits until the deadline at most, and appends what has come. Returns whether `also` is readable.
  virtual bool wait(Interest interest, process::Deadline deadline, std::string& received) = 0;

  /// No more bytes will come.
  [[nodiscard]] virtual bool ended() const = 0;

  /// The engine hasn't been asked yet, since others are ahead. That doesn't count against the start timeout.
  [[nodiscard]] virtual bool queued() const { return false; }

  /// Why the supervisor hasn't spoken within the start timeout, where the engine says.
  [[nodiscard]] virtual std::optional<Error> explain_delay() const { return std::nullopt; }

  /// The evidence that can't be had from inside, by name.
  [[nodiscard]] virtual std::map<std::string, std::string> facts() const = 0;

  /// For a guard that the supervisor found missing. Where the engine's defaults left it out and it can be
  /// asked for, this replaces the container with a new one that has it, and returns true.
  virtual bool start_over_with(std::string_view /*guard*/) { return false; }

  /// Why the stream ended, where the supervisor didn't say. `answered` is whether it had ever spoken.
  virtual Error explain_end(bool answered) = 0;

  /// Ends the stream, gives the container `patience` to go, and then removes it by force. Throws
  /// cleanup_failed.
  virtual void remove(Seconds patience) = 0;

  /// For the proof: drops the stream as the caller's death would, and does no more.
  virtual void abandon() {}

  /// While it runs: whether the engine has seen the kernel kill for lack of memory here. `suspected` allows
  /// for a slower look.
  [[nodiscard]] virtual bool saw_oom_kill(bool /*suspected*/) const { return false; }

  /// After remove(): whether the engine saw the kernel kill for lack of memory here.
  [[nodiscard]] virtual bool ran_out_of_memory() const = 0;
};

}  // namespace husk::engine
