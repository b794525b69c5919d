#pragma once

#include <husk/report.hpp>

#include <map>
#include <tuple>

namespace husk::observe {

/// One source's events, with repeats counted. Each category has room of its own.
class Tally {
 public:
  static constexpr std::size_t room = 100;

  void add(Event event, std::uint64_t order);

  /// The event with the same category, action and target.
  [[nodiscard]] const Event* find(const Event& like) const;

  /// Each with the `order` of its first time.
  [[nodiscard]] const std::vector<std::pair<std::uint64_t, Event>>& events() const { return events_; }

  /// The categories that had no room for something.
  [[nodiscard]] const std::set<Category>& overflowed() const { return overflowed_; }

 private:
  std::vector<std::pair<std::uint64_t, Event>> events_;
  std::map<std::tuple<Category, std::string, std::string>, std::size_t> index_;
  std::map<Category, std::size_t> sizes_;
  std::set<Category> overflowed_;
};

}  // namespace husk::observe
