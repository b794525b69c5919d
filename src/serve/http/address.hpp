// Where a server is, and sockets to and at that place.
#pragma once

#include <husk/units.hpp>

#include <sys/types.h>

#include "process/descriptor.hpp"

namespace husk::serve::http {

struct Address {
  std::string path{};  ///< Of a Unix socket. Empty for TCP.
  std::string host{};
  std::string port{};

  /// Reads "unix:PATH", "HOST:PORT" or "http://HOST:PORT". Throws invalid_input, which names `option`.
  static Address parse(std::string_view text, std::string_view option);

  [[nodiscard]] bool is_tcp() const { return path.empty(); }
  [[nodiscard]] std::string authority() const;  ///< For the Host header.
  [[nodiscard]] std::string url() const;        ///< What parse() reads back.
};

/// A socket that doesn't block. Throws std::runtime_error with the cause.
process::Descriptor connect_to(const Address& address, Seconds patience);

/// A Unix socket can be opened by its owner alone, and is removed by the destructor.
class Listener {
 public:
  /// Takes the place of a Unix socket that nobody listens on. Throws invalid_input.
  explicit Listener(Address address);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  /// With the port that the system chose for 0.
  [[nodiscard]] const Address& address() const { return address_; }
  [[nodiscard]] int get() const { return socket_.get(); }

  /// A socket that doesn't block. Empty, with errno set, if there is none.
  [[nodiscard]] process::Descriptor accept() const;

 private:
  void bind_path();
  void bind_port();

  Address address_;
  process::Descriptor socket_;
  ino_t inode_ = 0;
};

}  // namespace husk::serve::http
