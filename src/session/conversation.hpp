#pragma once

#include <husk/session.hpp>

#include "run/sandbox.hpp"
#include "session/listing.hpp"

namespace husk::session {

/// Thrown where the supervisor has stopped answering, or its stream has ended.
struct Silence : std::exception {};

/// The frames of one container that serves a session. For one thread at a time.
///
/// Each wait calls `watch`, which ends it by throwing. The container is then of no further use.
class Conversation {
 public:
  using Watch = std::function<void()>;

  /// For a sandbox that is prepared in this way, and has its files.
  Conversation(run::Sandbox& sandbox, const run::Preparation& preparation, Seconds stall_timeout,
               Watch watch);

  void send(wire::Type type, const wire::Fields& fields = {}) { link_.send(type, fields.encode()); }
  /// In as many frames as it takes.
  void send_bytes(wire::Type type, std::string_view bytes);

  /// The next frame of a reply, if one has come. Throws for the supervisor's failure.
  std::optional<wire::Frame> take(process::Patience& patience);
  /// Waits for more bytes, but not for long. Throws Silence once the patience is spent.
  void wait(process::Patience& patience);

  /// Takes frames of one type up to a `done`, whose fields it returns. Rejects over `most` bytes of them.
  wire::Fields receive(wire::Type type, std::uint64_t most, const std::function<void(std::string_view)>& use);
  /// The same for a listing.
  std::pair<Listing, wire::Fields> receive_listing();

  /// What the session has tried since the last report. Nothing unless it is observed.
  std::optional<Report> take_report(bool saw_end);

 private:
  run::Sandbox& sandbox_;
  run::Link& link_;
  const run::Preparation& preparation_;
  const Seconds stall_timeout_;
  const Watch watch_;
  std::optional<observe::Recorder> recorder_;
};

}  // namespace husk::session
