#pragma once

#include "engine/container.hpp"
#include "wire/frame.hpp"

namespace husk::run {

/// Frames to and from a container's supervisor. Nothing here blocks but pump(), and that has a deadline.
class Link {
 public:
  explicit Link(engine::Container& container) : container_(container) {}

  void send(wire::Type type, std::string_view payload = {}) { wire::append_frame(outbox_, type, payload); }
  void send_raw(std::string_view bytes) { outbox_ += bytes; }

  /// Bytes that the container hasn't taken yet.
  [[nodiscard]] std::size_t backlog() const { return outbox_.size(); }

  /// Moves what bytes it can, waiting for that until the deadline. Also wakes when `also` is readable, and
  /// returns whether it is. Without `reading`, the container's output is left to back up.
  bool pump(process::Deadline deadline, int also = -1, bool reading = true) {
    if (!outbox_.empty()) {
      outbox_.erase(0, container_.send(outbox_));
      // The caller may have more to send now.
      if (outbox_.empty()) deadline = process::Clock::now();
    }
    received_.clear();
    const bool ready = container_.wait({!outbox_.empty(), reading, also}, deadline, received_);
    decoder_.feed(received_);
    return ready;
  }

  std::optional<wire::Frame> next() { return decoder_.next(); }

  /// No more bytes will come.
  [[nodiscard]] bool ended() const { return container_.ended(); }

 private:
  engine::Container& container_;
  std::string outbox_;
  std::string received_;
  wire::Decoder decoder_;
};

}  // namespace husk::run
