#include "text/figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "text/base64.hpp"

namespace husk::text {
namespace {

struct FigureType {
  const char* mime;
  const char* extension;
  bool base64;
};

/// The best form comes first.
constexpr auto figure_types =
    std::to_array<FigureType>({{"image/png", "png", true},
                               {"image/jpeg", "jpg", true},
                               {"image/gif", "gif", true},
                               {"image/svg+xml", "svg", false},
                               {"application/vnd.plotly.v1+json", "plotly.json", false}});

}  // namespace

std::vector<OutputFile> figures_of(const CellResult& cell) {
  int number = 0;
  std::vector<OutputFile> figures;
  for (const Display& display : cell.displays) {
    const auto* const type =
        std::ranges::find_if(figure_types, [&](const auto& one) { return display.contains(one.mime); });
    if (type == figure_types.end()) continue;
    const std::string& data = display.at(type->mime);
    OutputFile figure{.content = type->base64 ? from_base64(data).value_or("") : data};
    figure.size = Size(figure.content.size());
    const auto saved = std::ranges::find(cell.files, figure.content, &OutputFile::content);
    if (figure.content.empty()) continue;
    if (saved != cell.files.end()) figure.path = saved->path;
    while (figure.path.empty()) {
      const std::string name = fmt::format("figure-{}.{}", ++number, type->extension);
      if (std::ranges::count(cell.files, name, &OutputFile::path) == 0) figure.path = name;
    }
    if (std::ranges::count(figures, figure.path, &OutputFile::path) == 0)
      figures.push_back(std::move(figure));
  }
  return figures;
}

}  // namespace husk::text
