// Linux's socket addresses and DNS queries, from bytes that a script chose.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace husk::observe {

struct Address {
  std::string text;      ///< "127.0.0.1:80", "[::1]:80", or a Unix socket's path.
  int port = -1;         ///< -1 for a Unix socket.
  bool loopback = true;  ///< It stays in the container.
};

/// Empty for what is no destination: another family, an abstract name, or too few bytes.
std::optional<Address> decode_address(std::string_view sockaddr);

/// Empty unless `host` is an IPv4 or IPv6 address.
std::optional<Address> numeric_address(const std::string& host, int port);

/// The name that a DNS query asks for.
std::optional<std::string> queried_name(std::string_view packet);

std::string family_name(std::uint64_t family);

/// The bytes that hexadecimal digits spell, up to the first that isn't one.
std::string from_hex(std::string_view digits);

}  // namespace husk::observe
