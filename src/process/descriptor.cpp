#include "process/descriptor.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <husk/error.hpp>

#include <array>
#include <cerrno>
#include <system_error>

namespace husk::process {
namespace {

#ifdef SOCK_CLOEXEC
constexpr int stream_type = SOCK_STREAM | SOCK_CLOEXEC;
#else
constexpr int stream_type = SOCK_STREAM;
#endif

[[noreturn]] void fail_to_open() {
  throw Error(ErrorKind::sandbox_failed, "can't open a descriptor: " + last_error() +
                                             "; close some, or raise the limit with `ulimit -n`");
}

bool would_block() {
  return errno == EAGAIN || errno == EINTR;
}

}  // namespace

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  if (this != &other) {
    close();
    fd_ = std::exchange(other.fd_, -1);
  }
  return *this;
}

bool Descriptor::close() noexcept {
  return fd_ < 0 || ::close(std::exchange(fd_, -1)) == 0 || errno == EINTR;
}

Descriptor above_stdio(Descriptor opened) {
#ifdef SOCK_CLOEXEC
  if (opened.get() > STDERR_FILENO) return opened;
#endif
  return opened ? Descriptor(fcntl(opened.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) : Descriptor();
}

Connection connect_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, stream_type, 0, ends.data()) != 0) fail_to_open();
  Connection connection{above_stdio(Descriptor(ends[0])), above_stdio(Descriptor(ends[1]))};
  if (!connection.ours || !connection.theirs) fail_to_open();
  fcntl(connection.ours.get(), F_SETFL, O_NONBLOCK);
  return connection;
}

std::optional<std::size_t> send_some(int socket, std::string_view bytes) {
  const ssize_t count = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (count >= 0) return static_cast<std::size_t>(count);
  if (would_block()) return 0;
  return std::nullopt;
}

bool read_some(int fd, std::string& into, std::size_t most) {
  std::array<char, 65536> buffer;  // NOLINT(*-member-init): read() fills it
  const ssize_t count = read(fd, buffer.data(), std::min(most, buffer.size()));
  if (count < 0) return would_block();
  into.append(buffer.data(), static_cast<std::size_t>(count));
  return count > 0;
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(fd, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (would_block()) {
      std::array watched{pollfd{fd, POLLOUT, 0}};
      wait_for(watched, Deadline::max());
    } else {
      return false;
    }
  }
  return true;
}

void wait_for(std::span<pollfd> watched, Deadline deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
  for (pollfd& entry : watched) entry.revents = 0;
  const auto timeout = static_cast<int>(std::clamp<decltype(+left)>(left, 0, 60'000));
  if (poll(watched.data(), static_cast<nfds_t>(watched.size()), timeout) < 0 && !would_block()) {
    throw Error(ErrorKind::sandbox_failed, "poll failed: " + last_error());
  }
}

std::string last_error() {
  return std::generic_category().message(errno);
}

}  // namespace husk::process
