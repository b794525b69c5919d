#include "engine/mounts.hpp"

#include <algorithm>

#include "text/strings.hpp"

namespace husk::engine {

bool Mount::has(std::string_view option) const {
  return std::ranges::count(options, option) > 0;
}

std::optional<std::uint64_t> Mount::number(std::string_view name) const {
  for (const std::string_view option : options) {
    if (!option.starts_with(std::string(name) + "=")) continue;
    const bool kib = option.ends_with('k');
    const auto value = text::to_integer<std::uint64_t>(
        option.substr(name.size() + 1, option.size() - name.size() - (kib ? 2 : 1)));
    if (value) return *value * (kib ? 1024 : 1);
  }
  return std::nullopt;
}

std::vector<Mount> parse_mounts(std::string_view mountinfo) {
  std::vector<Mount> mounts;
  for (const std::string_view line : text::split(mountinfo, "\n")) {
    // ID PARENT DEVICE ROOT POINT OPTIONS [TAGS…] - TYPE SOURCE OPTIONS
    const auto words = text::split(line, " ");
    const auto dash = std::ranges::find(words, "-");
    if (dash - words.begin() < 6 || words.end() - dash < 2) continue;
    Mount mount{std::string(words[3]), std::string(words[4]), std::string(dash[1]), {}};
    for (const std::string_view list : {words[5], words.back()}) {
      for (const std::string_view option : text::split(list, ",")) mount.options.emplace_back(option);
    }
    std::erase_if(mounts, [&](const Mount& earlier) { return earlier.point == mount.point; });
    mounts.push_back(std::move(mount));
  }
  return mounts;
}

}  // namespace husk::engine
