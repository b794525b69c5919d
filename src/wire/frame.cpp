#include "wire/frame.hpp"

#include <husk/error.hpp>

#include <algorithm>

#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::wire {
namespace {

constexpr std::size_t header_size = 5;

}  // namespace

void append_frame(std::string& stream, Type type, std::string_view payload) {
  stream += static_cast<char>(type);
  for (const unsigned shift : {24U, 16U, 8U, 0U}) stream += static_cast<char>(payload.size() >> shift);
  stream += payload;
}

void reject(std::string_view what) {
  throw Error(ErrorKind::sandbox_failed,
              "the container sent " + std::string(what) +
                  ", so the script's result is unknown: check the engine and the image with " +
                  term("prove()"));
}

void Decoder::feed(std::string_view bytes) {
  buffer_.erase(0, std::exchange(start_, 0));
  buffer_ += bytes;
}

std::optional<Frame> Decoder::next() {
  const std::string_view rest = std::string_view(buffer_).substr(start_);
  if (rest.size() < header_size) return std::nullopt;
  const auto type = static_cast<Type>(rest[0]);
  std::size_t length = 0;
  for (const char byte : rest.substr(1, 4)) length = length << 8U | static_cast<unsigned char>(byte);
  const auto* const known = std::ranges::find(types, type, &TypeEntry::type);
  if (known == types.end() || !known->to_host || length > max_payload) {
    reject("something that isn't a frame, starting " + text::quote(rest.substr(0, 40)));
  }
  if (rest.size() < header_size + length) return std::nullopt;
  start_ += header_size + length;
  return Frame{type, std::string(rest.substr(header_size, length))};
}

Fields::Fields(std::string_view payload) {
  if (!payload.empty() && payload.back() != '\0') reject("a field that was cut short");
  for (const std::string_view entry : text::split(payload, {"\0", 1})) {
    const std::size_t equals = entry.find('=');
    if (equals == std::string_view::npos) reject("a field with no value");
    add(entry.substr(0, equals), entry.substr(equals + 1));
  }
}

Fields& Fields::add(std::string_view key, std::string_view value) {
  entries_.emplace_back(key, value);
  return *this;
}

std::string Fields::encode() const {
  std::string payload;
  for (const auto& [key, value] : entries_) payload.append(key).append("=").append(value).push_back('\0');
  return payload;
}

std::optional<std::string_view> Fields::find(std::string_view key) const {
  for (const auto& [name, value] : entries_) {
    if (name == key) return value;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> Fields::find_number(std::string_view key) const {
  const auto value = find(key);
  if (!value) return std::nullopt;
  const auto number = text::to_integer<std::int64_t>(*value);
  if (!number || *number < 0) reject(text::quote(*value) + " for the number " + std::string(key));
  return static_cast<std::uint64_t>(*number);
}

std::string_view Fields::text(std::string_view key) const {
  const auto value = find(key);
  if (!value) reject("a frame without its " + std::string(key));
  return *value;
}

std::uint64_t Fields::number(std::string_view key) const {
  const auto value = find_number(key);
  if (!value) reject("a frame without its " + std::string(key));
  return *value;
}

}  // namespace husk::wire
