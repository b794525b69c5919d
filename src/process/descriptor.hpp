#pragma once

#include <poll.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "process/deadline.hpp"

namespace husk::process {

/// Owns a file descriptor. An empty one holds -1, which poll() passes over.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor() { close(); }

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  /// False, with errno set, if earlier writes turn out to have failed.
  bool close() noexcept;
  /// For a descriptor that has got another owner.
  void release() { fd_ = -1; }

 private:
  int fd_ = -1;
};

/// Moves a new descriptor out of the place of a closed stdin, stdout or stderr, where the caller's own reads
/// and writes would reach it. Empty, with errno set, on a failure.
Descriptor above_stdio(Descriptor opened);

/// A stream to or from a child. It is a socket, because writing to a pipe can raise SIGPIPE.
struct Connection {
  Descriptor ours;  ///< Non-blocking.
  Descriptor theirs;
};

/// Both ends are close-on-exec, and neither takes the place of a closed stdin, stdout or stderr.
Connection connect_pair();

/// Sends what fits and returns the count, or nothing if the peer has gone.
std::optional<std::size_t> send_some(int socket, std::string_view bytes);

/// Appends up to `most` bytes that are ready. False at the end of the stream, which a read error also is.
bool read_some(int fd, std::string& into, std::size_t most = 65536);

/// Writes all of `bytes`, waiting as long as it takes. False, with errno set, on an error.
bool write_all(int fd, std::string_view bytes);

/// poll(), until something is ready, a signal arrives or the deadline passes.
void wait_for(std::span<pollfd> watched, Deadline deadline);

/// strerror(errno), safe among threads.
std::string last_error();

}  // namespace husk::process
