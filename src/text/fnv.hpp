#pragma once

#include <cstdint>
#include <string_view>

namespace husk::text {

inline constexpr std::uint64_t fnv_start = 0xcbf29ce484222325;

/// 64-bit FNV-1a, going on from `hash`. It is the same on every machine, so it can be stored. It tells a
/// change from none, and is no defence against someone who chooses the bytes.
constexpr std::uint64_t fnv(std::string_view bytes, std::uint64_t hash = fnv_start) {
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

}  // namespace husk::text
