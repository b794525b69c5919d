#include "image/fonts.hpp"

#include <fmt/format.h>
#include <husk/error.hpp>

#include <algorithm>

#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::image {
namespace {

/// matplotlib goes by the name, and FreeType by the first bytes.
bool is_font(const std::filesystem::path& file) {
  const std::string extension = text::lower(file.extension().string());
  if ((extension != ".ttf" && extension != ".otf" && extension != ".ttc") || !is_regular_file(file))
    return false;
  const std::string sign = input_from(file)().substr(0, 4);
  return sign == std::string_view("\0\1\0\0", 4) || sign == "OTTO" || sign == "ttcf" || sign == "true";
}

Paths fonts_at(const std::filesystem::path& path) {
  if (!is_directory(std::filesystem::canonical(path))) return is_font(path) ? Paths{path} : Paths();
  Paths fonts;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
    if (is_font(entry.path())) fonts.push_back(entry.path());
  }
  std::ranges::sort(fonts);
  return fonts;
}

}  // namespace

Paths fonts_in(const Paths& named) {
  Paths fonts;
  for (const std::filesystem::path& path : named) {
    const auto refusal = [&](const std::string& why) {
      return Error(ErrorKind::invalid_input,
                   fmt::format("{} {}: {}", term("fonts"), text::quote(path.string()), why));
    };
    try {
      const Paths found = fonts_at(path);
      if (found.empty()) throw refusal("found no TrueType or OpenType font (.ttf, .otf or .ttc) there");
      fonts.insert(fonts.end(), found.begin(), found.end());
    } catch (const std::filesystem::filesystem_error& error) {
      throw refusal(error.code().message());
    }
  }
  return fonts;
}

}  // namespace husk::image
