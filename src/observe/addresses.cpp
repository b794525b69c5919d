#include "observe/addresses.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <fmt/format.h>

#include <array>

#include "text/strings.hpp"

namespace husk::observe {
namespace {

using namespace std::string_view_literals;

// Linux's values, since the host may not be Linux.
constexpr int af_unspec = 0, af_unix = 1, af_inet = 2, af_inet6 = 10;

int byte_at(std::string_view bytes, std::size_t index) {
  return static_cast<unsigned char>(bytes[index]);
}

bool is_loopback(std::string_view ip) {
  if (ip.size() == 4) return ip[0] == 127 || ip == "\0\0\0\0"sv;
  if (ip.starts_with("\0\0\0\0\0\0\0\0\0\0\xff\xff"sv)) return is_loopback(ip.substr(12));
  return ip.find_first_not_of('\0') >= 15 && byte_at(ip, 15) <= 1;
}

Address internet_address(const std::string& ip, int port) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(ip.size() == 4 ? AF_INET : AF_INET6, ip.data(), text.data(), text.size());
  return {
      ip.size() == 4 ? fmt::format("{}:{}", text.data(), port) : fmt::format("[{}]:{}", text.data(), port),
      port, is_loopback(ip)};
}

}  // namespace

std::optional<Address> decode_address(std::string_view sockaddr) {
  if (sockaddr.size() < 3) return std::nullopt;
  const int family = byte_at(sockaddr, 0) | byte_at(sockaddr, 1) << 8U;
  if (family == af_unix && sockaddr[2] != '\0')
    return Address{std::string(sockaddr.substr(2, sockaddr.find('\0', 2) - 2))};
  if (sockaddr.size() < 8) return std::nullopt;
  const int port = byte_at(sockaddr, 2) << 8U | byte_at(sockaddr, 3);
  // A UDP socket takes AF_UNSPEC with a port as IPv4.
  if (family == af_inet || (family == af_unspec && port != 0))
    return internet_address(std::string(sockaddr.substr(4, 4)), port);
  if (family == af_inet6 && sockaddr.size() >= 24)
    return internet_address(std::string(sockaddr.substr(8, 16)), port);
  return std::nullopt;
}

std::optional<Address> numeric_address(const std::string& host, int port) {
  std::string ip(16, '\0');
  if (host.empty() || inet_pton(AF_INET, host.c_str(), ip.data()) == 1)
    return internet_address(ip.substr(0, 4), port);
  if (inet_pton(AF_INET6, host.c_str(), ip.data()) == 1) return internet_address(ip, port);
  return std::nullopt;
}

std::optional<std::string> queried_name(std::string_view packet) {
  // RFC 1035: twelve bytes of header, with the count of questions at 4, and then labels with their lengths.
  if (packet.size() < 14 || packet.substr(4, 2) != "\0\1"sv) return std::nullopt;
  std::string name;
  for (packet.remove_prefix(12); !packet.empty();) {
    const auto length = static_cast<std::size_t>(byte_at(packet, 0));
    if (length == 0) return name;
    if (length > 63 || length >= packet.size()) break;
    name.append(name.empty() ? "" : ".").append(packet.substr(1, length));
    packet.remove_prefix(length + 1);
  }
  return std::nullopt;
}

std::string family_name(std::uint64_t family) {
  switch (family) {
    case af_inet: return "AF_INET, of a kind that is denied here";
    case af_inet6: return "AF_INET6, of a kind that is denied here";
    case 16: return "AF_NETLINK";
    case 17: return "AF_PACKET";
    case 38: return "AF_ALG";
    case 40: return "AF_VSOCK";
    default: return fmt::format("family {}", family);
  }
}

std::string from_hex(std::string_view digits) {
  std::string bytes;
  for (; digits.size() >= 2; digits.remove_prefix(2)) {
    const auto byte = text::to_integer<unsigned char>(digits.substr(0, 2), 16);
    if (!byte) break;
    bytes += static_cast<char>(*byte);
  }
  return bytes;
}

}  // namespace husk::observe
