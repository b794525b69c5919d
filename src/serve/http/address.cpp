#include "serve/http/address.hpp"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <fmt/format.h>
#include <husk/error.hpp>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::serve::http {
namespace {

using process::Descriptor;

struct Endpoint {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;

  [[nodiscard]] sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
};

/// Those of IPv4 come first, since a server on "localhost" is mostly called as 127.0.0.1.
std::vector<Endpoint> endpoints_of(const Address& address) {
  if (!address.is_tcp()) {
    Endpoint one{.size = sizeof(sockaddr_un)};
    one.storage.ss_family = AF_UNIX;
    std::ranges::copy(address.path, reinterpret_cast<sockaddr_un*>(one.get())->sun_path);
    return {one};
  }
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(address.host.c_str(), address.port.c_str(), &wanted, &found))
    throw std::runtime_error(gai_strerror(error));
  std::vector<Endpoint> all;
  for (const addrinfo* at = found; at != nullptr; at = at->ai_next) {
    Endpoint one{.size = at->ai_addrlen};
    std::memcpy(&one.storage, at->ai_addr, at->ai_addrlen);
    all.insert(at->ai_family == AF_INET ? all.begin() : all.end(), one);
  }
  freeaddrinfo(found);
  return all;
}

void switch_on(const Descriptor& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.get(), level, option, &on, sizeof on);
}

Descriptor prepared(Descriptor socket, bool is_tcp) {
  fcntl(socket.get(), F_SETFD, FD_CLOEXEC);
  fcntl(socket.get(), F_SETFL, O_NONBLOCK);
  if (is_tcp) {
    switch_on(socket, IPPROTO_TCP, TCP_NODELAY);
    switch_on(socket, SOL_SOCKET, SO_KEEPALIVE);
  }
  return socket;
}

void must(int returned) {
  if (returned < 0) throw std::runtime_error(process::last_error());
}

}  // namespace

Address Address::parse(std::string_view text, std::string_view option) {
  const auto refuse = [&](std::string_view why) {
    throw Error(ErrorKind::invalid_input, fmt::format("{} {}", term(option), why));
  };
  if (text.starts_with("unix:")) {
    text.remove_prefix(text.starts_with("unix:///") ? 7 : 5);
    constexpr std::size_t longest = sizeof(sockaddr_un::sun_path) - 1;
    if (text.empty() || text.size() > longest)
      refuse(fmt::format("needs a socket's path of 1 to {} bytes after unix:", longest));
    return {.path = std::string(text)};
  }
  if (text::contains(text, "@"))
    refuse("can't hold a user or a password: a client's token goes in HUSK_TOKEN");
  if (text.starts_with("https://"))
    refuse("can't be https: husk has no TLS, which is for a proxy or a tunnel");
  const std::string given = text::quote(text);
  if (text.starts_with("http://")) text.remove_prefix(7);
  if (text.ends_with('/')) text.remove_suffix(1);
  const std::size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (colon == std::string_view::npos || !text::to_integer<std::uint16_t>(text.substr(colon + 1)) ||
      host.empty() || text::printable(host) != host || host.find_first_of("/ ") != std::string_view::npos)
    refuse(given + " is neither unix:PATH nor HOST:PORT, such as 127.0.0.1:8080");
  return {.host = std::string(host), .port = std::string(text.substr(colon + 1))};
}

std::string Address::authority() const {
  if (!is_tcp()) return "localhost";
  return text::contains(host, ":") ? fmt::format("[{}]:{}", host, port) : host + ":" + port;
}

std::string Address::url() const {
  return is_tcp() ? "http://" + authority() : "unix:" + path;
}

Descriptor connect_to(const Address& address, Seconds patience) {
  std::string cause;
  for (Endpoint& endpoint : endpoints_of(address)) {
    Descriptor made(socket(endpoint.storage.ss_family, SOCK_STREAM, 0));
    const timeval limit{static_cast<time_t>(patience.count()) + 1, 0};
    if (made && setsockopt(made.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0 &&
        connect(made.get(), endpoint.get(), endpoint.size) == 0)
      return prepared(std::move(made), address.is_tcp());
    if (cause.empty()) cause = errno == EINPROGRESS ? "it didn't answer" : process::last_error();
  }
  throw std::runtime_error(cause);
}

Listener::Listener(Address address) : address_(std::move(address)) {
  try {
    address_.is_tcp() ? bind_port() : bind_path();
    must(listen(socket_.get(), SOMAXCONN));
  } catch (const std::runtime_error& error) {
    throw Error(ErrorKind::invalid_input,
                fmt::format("can't listen on {}: {}; give {} another address", text::quote(address_.url()),
                            error.what(), term("listen")));
  }
  socket_ = prepared(std::move(socket_), false);
}

void Listener::bind_path() {
  Endpoint endpoint = endpoints_of(address_).front();
  const char* const path = address_.path.c_str();
  struct stat status{};
  if (lstat(path, &status) == 0) {
    if (!S_ISSOCK(status.st_mode)) throw std::runtime_error("something that is no socket has that name");
    const Descriptor caller = prepared(Descriptor(socket(AF_UNIX, SOCK_STREAM, 0)), false);
    if (connect(caller.get(), endpoint.get(), endpoint.size) == 0 || errno != ECONNREFUSED)
      throw std::runtime_error("another server has it");
    unlink(path);
  }
  socket_ = Descriptor(socket(AF_UNIX, SOCK_STREAM, 0));
  must(bind(socket_.get(), endpoint.get(), endpoint.size));
  // Nobody can connect before listen(), so the mode comes in time.
  must(chmod(path, S_IRUSR | S_IWUSR));
  must(lstat(path, &status));
  inode_ = status.st_ino;
}

void Listener::bind_port() {
  Endpoint endpoint = endpoints_of(address_).front();
  socket_ = Descriptor(socket(endpoint.storage.ss_family, SOCK_STREAM, 0));
  must(socket_.get());
  switch_on(socket_, SOL_SOCKET, SO_REUSEADDR);
  must(bind(socket_.get(), endpoint.get(), endpoint.size));
  must(getsockname(socket_.get(), endpoint.get(), &endpoint.size));
  std::array<char, 8> port{};
  getnameinfo(endpoint.get(), endpoint.size, nullptr, 0, port.data(), port.size(), NI_NUMERICSERV);
  address_.port = port.data();
}

Listener::~Listener() {
  // The name may be a later server's by now.
  struct stat status{};
  if (!address_.is_tcp() && lstat(address_.path.c_str(), &status) == 0 && status.st_ino == inode_)
    unlink(address_.path.c_str());
}

Descriptor Listener::accept() const {
  Descriptor taken(::accept(socket_.get(), nullptr, nullptr));
  return taken ? prepared(std::move(taken), address_.is_tcp()) : Descriptor();
}

}  // namespace husk::serve::http
