#include <husk/error.hpp>

#include "fuzz/properties.hpp"
#include "run/ending.hpp"
#include "text/printable.hpp"

namespace husk::fuzz {
namespace {

void check_rejection(const Error& error) {
  require(error.kind() == ErrorKind::sandbox_failed, "a rejection is sandbox_failed");
  const std::string_view message = error.what();
  require(message.size() < 2000 && text::printable(message) == message, "a message is short and printable");
}

void check_fields(std::string_view payload) {
  try {
    const wire::Fields fields(payload);
    require(wire::Fields(fields.encode()).encode() == fields.encode(), "fields survive encoding");
    const wire::Exit exit(fields);
    Result result;
    require(run::conclude({.exit = exit}, {.timeout = Seconds(1)}, result), "an exit frame explains the end");
    require(!result.succeeded() || exit.status == 0, "only a status of 0 is a success");
    require(result.exit_code.value_or(0) < 256 && result.signal.value_or(1) <= 64, "codes are in range");
  } catch (const Error& error) {
    check_rejection(error);
  }
}

struct Decoded {
  std::string encoded;
  std::size_t count = 0;
  bool rejected = false;
  bool operator==(const Decoded&) const = default;
};

Decoded decode(std::string_view stream, std::size_t piece) {
  Decoded decoded;
  wire::Decoder decoder;
  try {
    for (std::size_t offset = 0; offset < stream.size(); offset += piece) {
      decoder.feed(stream.substr(offset, piece));
      while (const auto frame = decoder.next()) {
        require(frame->payload.size() <= wire::max_payload, "no frame is oversized");
        wire::append_frame(decoded.encoded, frame->type, frame->payload);
        ++decoded.count;
        check_fields(frame->payload);
      }
    }
  } catch (const Error& error) {
    check_rejection(error);
    decoded.rejected = true;
  }
  return decoded;
}

}  // namespace

std::size_t frames(std::string_view input) {
  Choices choices(input);
  const std::size_t piece = 1 + choices.below(64);
  const std::string_view stream = choices.rest();
  const Decoded whole = decode(stream, stream.size());
  require(stream.starts_with(whole.encoded), "the frames are exactly the bytes that came");
  require(decode(stream, piece) == whole, "it makes no difference how the stream is cut up");
  // A fuzzer would take long to find all of an exit frame's names, so the missing ones are added.
  wire::Fields rest;
  for (const char* key : {"status", "stopped", "elapsed_us", "cpu_us", "peak_kib"}) rest.add(key, "0");
  check_fields("status=" + std::string(stream) + '\0' + rest.encode());
  return whole.count;
}

}  // namespace husk::fuzz
