#include "fuzz/properties.hpp"
#include "json/cell.hpp"
#include "json/syntax.hpp"
#include "session/limits.hpp"
#include "session/listing.hpp"
#include "session/shown.hpp"

namespace husk::fuzz {
namespace {

constexpr Size limit(400);

std::string json_of(std::string_view messages, std::size_t piece, std::size_t& accepted) {
  session::Shown shown(limit);
  for (std::size_t offset = 0; offset < messages.size(); offset += piece)
    shown.feed(messages.substr(offset, piece));
  require(shown.overflowed() == (messages.size() > limit.bytes), "only too many bytes overflow");
  require(shown.exit_code() >= 0 && shown.exit_code() < 256, "the exit code is in range");
  CellResult cell;
  shown.move_into(cell);
  std::size_t kept =
      cell.value.value_or("").size() + cell.exception.value_or(CellException()).traceback.size();
  for (const Display& display : cell.displays) {
    require(display.size() <= session::max_forms, "a display has few forms");
    for (const auto& [type, data] : display) kept += type.size() + data.size();
  }
  require(kept <= limit.bytes, "no more is kept than the limit");
  accepted = cell.displays.size() + (cell.value ? 1 : 0) + (cell.exception ? 1 : 0);
  return json::to_text(json::cell_object(cell));
}

}  // namespace

std::size_t cells(std::string_view input) {
  try {
    require(session::Listing::parse(input).entries.size() <= input.size() / 6,
            "a listing is no larger than its bytes");
  } catch (const Error& error) {
    require(error.kind() == ErrorKind::sandbox_failed, "a rejection is sandbox_failed");
  }
  Choices choices(input);
  const std::size_t piece = 1 + choices.below(64);
  std::string messages;
  while (!choices.rest().empty()) {
    messages += choices.word({"\nvalue\t", "\nexception\ta\tb\t", "\nexit\t", "\ndisplay\t\ttext/html\t",
                              "\ndisplay\tkey\tapplication/json\t", "\t", "\tend", "\tend", "\\", "\\n", "[",
                              "{\"a\":1}", "7"});
  }
  std::size_t accepted = 0;
  const std::string whole = json_of(messages, messages.size(), accepted);
  require(json_of(messages, piece, accepted) == whole, "it makes no difference how the messages are cut up");
  std::string flaw;
  require(json::parse(whole, json::Dialect::strict, &flaw)["state_kept"].as<bool>() != nullptr,
          "a cell's JSON is valid");
  return accepted;
}

}  // namespace husk::fuzz
