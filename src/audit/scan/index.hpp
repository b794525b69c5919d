// Nodes by name. A scan makes several indexes for each function, so they are flat arrays.
#pragma once

#include <span>

#include "audit/scan/tree.hpp"

namespace husk::audit {

using NodeSpan = std::span<const Node* const>;

class Index {
 public:
  void add(std::string_view name, const Node& node) { added_.push_back({Key(name), &node}); }

  /// Call it once, after the last add() and before any look-up.
  void seal();

  /// In the order in which they were added.
  [[nodiscard]] NodeSpan operator[](std::string_view name) const;

  /// Each once.
  [[nodiscard]] std::vector<std::string_view> names() const;

 private:
  struct Key {
    explicit Key(std::string_view text) : hash(std::hash<std::string_view>()(text)), name(text) {}
    auto operator<=>(const Key&) const = default;

    std::size_t hash;
    std::string_view name;
  };

  struct Added {
    Key key;
    const Node* node;
  };

  /// The stretch of `nodes_` that has one name.
  struct Group {
    Key key;
    std::uint32_t first = 0;
    std::uint32_t size = 0;
  };

  std::vector<Added> added_;
  std::vector<Group> groups_;  ///< Sorted.
  Nodes nodes_;
};

}  // namespace husk::audit
