#include "prove/listener.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <husk/error.hpp>

#include <array>

namespace husk::proof {

LoopbackListener::LoopbackListener() : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (!socket_ || fcntl(socket_.get(), F_SETFD, FD_CLOEXEC) != 0 || bind(socket_.get(), generic, size) != 0 ||
      listen(socket_.get(), 8) != 0 || getsockname(socket_.get(), generic, &size) != 0) {
    throw Error(ErrorKind::sandbox_failed, "can't listen on the host's loopback: " + process::last_error());
  }
  port_ = ntohs(address.sin_port);
}

Target LoopbackListener::target() const {
  // Nothing is ever accepted, so a connection stays in the queue and keeps the socket readable.
  const auto was_reached = [fd = socket_.get()] {
    std::array watched{pollfd{fd, POLLIN, 0}};
    process::wait_for(watched, process::Clock::now());
    return watched[0].revents != 0;
  };
  return {.address = "127.0.0.1", .port = port_, .was_reached = was_reached};
}

}  // namespace husk::proof
