// One cell or program, from its release to the supervisor's word of its end.
//
// The supervisor keeps the time, and interrupts and kills. The host doesn't rely on that: if the end hasn't
// come soon after it was due, this throws Silence, and the container is removed by force.
#pragma once

#include "run/ending.hpp"
#include "session/conversation.hpp"
#include "session/limits.hpp"
#include "session/shown.hpp"

namespace husk::session {

class Turn {
 public:
  explicit Turn(const CellOptions& options)
      : options_(options), shown_(room_for_messages(options.max_output)) {}

  /// Sends the input and the request, a `cell` or an `exec`, and relays what comes until the exit frame.
  void run(Conversation& conversation, wire::Type type, wire::Fields request);

  /// The outcome, and whether the state was kept. False if nothing explains the end.
  bool conclude();

  /// The interpreter has ended, or the program has failed, by no act of husk's.
  [[nodiscard]] bool died() const;

  run::Ending ending;
  CellResult result;
  std::exception_ptr thrown;  ///< By a callback, which ended the turn as cancellation does.

 private:
  void accept(const wire::Frame& frame);
  void accept_output(std::size_t stream, std::string_view bytes);
  [[nodiscard]] std::string why_state_was_lost() const;

  const CellOptions& options_;
  Shown shown_;
  std::string interpreter_;  ///< "kept", "killed" or "ended". Empty for a program.
  std::string lost_before_;  ///< "cpu", "memory" or "ended", if the cell got a new interpreter.
};

}  // namespace husk::session
