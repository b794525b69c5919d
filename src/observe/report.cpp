#include <husk/report.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <husk/error.hpp>

#include <algorithm>
#include <array>

#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk {
namespace {

constexpr std::array<std::string_view, 6> category_names{"network",       "fs_write",  "fs_read",
                                                         "process_spawn", "privilege", "opaque_escape_hatch"};

}  // namespace

std::string_view to_string(Category category) {
  return category_names.at(static_cast<std::size_t>(category));
}

std::string_view to_string(Source source) {
  return source == Source::kernel ? "kernel" : "python";
}

std::set<Category> parse_categories(std::string_view names) {
  const auto refusal = [](std::string_view name) {
    return Error(ErrorKind::invalid_input, fmt::format("{} isn't a category: give all, or any of {}",
                                                       text::quote(name), fmt::join(category_names, ", ")));
  };
  std::set<Category> categories;
  for (const std::string_view name : text::split(names, ", ")) {
    if (name != "all" && std::ranges::count(category_names, name) == 0) throw refusal(name);
    for (std::size_t i = 0; i < category_names.size(); ++i) {
      if (name == "all" || name == category_names.at(i)) categories.insert(static_cast<Category>(i));
    }
  }
  if (categories.empty()) throw refusal(names);
  return categories;
}

bool Report::clear_of(const std::set<Category>& categories) const {
  // Opening the supervisor's memory and giving a file away are calls on files too.
  const bool needs_files = categories.contains(Category::fs_read) ||
                           categories.contains(Category::fs_write) ||
                           categories.contains(Category::privilege);
  const auto matters = [&](const std::string& reason) { return needs_files || reason != files_not_watched; };
  return std::ranges::none_of(reasons, matters) && std::ranges::none_of(events, [&](const Event& event) {
           return categories.contains(event.category);
         });
}

}  // namespace husk
