#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)
namespace husk {

/// Any std::chrono duration converts to this.
using Seconds = std::chrono::duration<double>;

/// An amount of data. A bare number doesn't convert: write `husk::MiB(512)` or `husk::Size(count)`.
struct Size {
  constexpr Size() = default;
  constexpr explicit Size(std::uint64_t count) : bytes(count) {}
  auto operator<=>(const Size&) const = default;

  std::uint64_t bytes = 0;
};

constexpr Size KiB(std::uint64_t count) {
  return Size(count << 10U);
}
constexpr Size MiB(std::uint64_t count) {
  return Size(count << 20U);
}
constexpr Size GiB(std::uint64_t count) {
  return Size(count << 30U);
}

/// Reads "512m", "1.5G" or "1GiB". Suffixes are binary, and a size without one is refused with an Error.
Size parse_size(std::string_view text);

/// Reads "2.5" (seconds), "500ms", "10s", "2m" or "1h". Anything else is refused with an Error.
Seconds parse_duration(std::string_view text);

/// For people to read: "64 MiB", "1.5 GiB", "12 B".
std::string to_string(Size size);

}  // namespace husk
#pragma GCC visibility pop
