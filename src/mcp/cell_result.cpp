#include "mcp/cell_result.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "json/syntax.hpp"
#include "mcp/shorten.hpp"

namespace husk::mcp {
namespace {

constexpr std::size_t most_displays = 20;
constexpr std::string_view plotly_type = "application/vnd.plotly.v1+json";

/// Most of a small plotly figure is its theme.
std::string without_theme(const std::string& figure) {
  try {
    json::Value parsed = json::parse(figure, json::Dialect::strict);
    json::Value layout = parsed.take("layout");
    layout.take("template");
    return json::to_text(json::Object{{"data", parsed.take("data")}, {"layout", std::move(layout)}},
                         json::Style::compact);
  } catch (const Error&) {
    return figure;
  }
}

/// Markup says no more than plain text does, unless that is only the object's name.
Display readable_forms(Display display) {
  const bool plain_tells = display.contains("text/plain") && !display["text/plain"].starts_with('<');
  std::erase_if(display, [&](const auto& form) {
    const std::string& type = form.first;
    return type != "text/plain" && !type.ends_with("json") && (plain_tells || !type.starts_with("text/"));
  });
  if (const auto figure = display.find(std::string(plotly_type)); figure != display.end())
    figure->second = without_theme(figure->second);
  return display;
}

}  // namespace

void shorten_cell(CellResult& cell, Size room, std::vector<std::string>& notes) {
  std::vector<Display> kept;
  std::size_t left = room.bytes;
  std::size_t omitted = 0;
  bool has_plotly = false;
  bool has_other_image = false;
  for (Display& whole : cell.displays) {
    has_plotly = has_plotly || whole.contains(std::string(plotly_type));
    const auto is_image = [](const auto& form) { return form.first.starts_with("image/"); };
    has_other_image = has_other_image || (std::ranges::any_of(whole, is_image) &&
                                          !whole.contains("image/png") && !whole.contains("image/jpeg"));
    Display display = readable_forms(std::move(whole));
    if (display.empty() || (cell.value && display == Display{{"text/plain", *cell.value}})) continue;
    if (left < 100 || kept.size() == most_displays) {
      ++omitted;
      continue;
    }
    for (auto& [type, data] : display) {
      data = shorten(data, std::max<std::size_t>(left, 100)).text;
      left -= std::min(left, type.size() + data.size());
    }
    kept.push_back(std::move(display));
  }
  cell.displays = std::move(kept);
  if (omitted > 0) notes.push_back(fmt::format("{} more displays aren't shown.", omitted));
  if (has_other_image) notes.emplace_back("A displayed picture isn't shown: only PNG and JPEG can be.");
  if (has_plotly)
    notes.emplace_back(
        "A plotly figure comes back as data. To see a chart, use matplotlib; for a file, write_html().");
  if (cell.value) cell.value = shorten(*cell.value, room.bytes).text;
  if (auto& exception = cell.exception) {
    exception = {shorten(exception->name, 200).text,
                 shorten(exception->message, std::max<std::size_t>(room.bytes / 8, 200)).text,
                 shorten(exception->traceback, room.bytes).text};
  }
}

}  // namespace husk::mcp
