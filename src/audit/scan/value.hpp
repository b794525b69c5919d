// What is known of the text in a Python value. A container stands for all that it holds.
#pragma once

#include "audit/scan/resolver.hpp"

namespace husk::audit {

/// The types that a value may have, as bits. It has none while nothing is known to reach it.
namespace shape {
inline constexpr unsigned text = 1;
inline constexpr unsigned scalar = 2;
inline constexpr unsigned tuple = 4;
inline constexpr unsigned list = 8;  ///< Or a set, or an iterator.
inline constexpr unsigned dict = 16;
inline constexpr unsigned statement = 32;  ///< An object of a library that composes SQL.
inline constexpr unsigned any = 64;
inline constexpr unsigned changeable = list | dict;
inline constexpr unsigned container = tuple | changeable;
}  // namespace shape

/// From the best to the worst.
enum class Level {
  constant,
  doubtful,  ///< Constant as far as can be seen, but something may have changed it.
  foreign,   ///< Not a constant.
  spliced,   ///< Text with something foreign in it.
};

/// A dependence on a function's parameter, which each call settles for itself.
struct Input {
  const Node* parameter = nullptr;
  const Node* entry = nullptr;
  bool spliced = false;
};

struct Value {
  static Value of(unsigned shapes) { return {.shapes = shapes}; }
  static Value foreign(const Node& node, std::string_view words = "isn't a constant");

  [[nodiscard]] bool is(unsigned allowed) const { return shapes != 0 && (shapes & ~allowed) == 0; }
  [[nodiscard]] bool may_be(unsigned some) const { return (shapes & some) != 0; }
  [[nodiscard]] bool constant() const { return level == Level::constant && inputs.empty(); }

  /// Makes this cover the other too, and returns whether that changed it.
  bool merge(const Value& other);
  void doubt(const Cause& why);

  [[nodiscard]] Value as(unsigned other_shapes) const;
  /// As part of a longer text, which it enters at `entry`.
  [[nodiscard]] Value spliced(const Node& entry) const;
  /// As an element of a container.
  [[nodiscard]] Value stored(const Node& entry) const;
  /// What an index gives.
  [[nodiscard]] Value element() const;
  /// What a loop gives, which for a dictionary is its keys.
  [[nodiscard]] Value iterated() const;
  /// As seen from outside the call that made it, where nothing is known of the parameters.
  [[nodiscard]] Value settled() const;

  unsigned shapes = 0;
  Level level = Level::constant;
  Cause cause{};
  std::vector<Input> inputs{};
  bool loose_keys = false;  ///< A dictionary's keys may not be constant.
  bool reads_as_sql = false;
  bool takes_values = false;  ///< Some literal in it may have a placeholder.
  bool from_psycopg = false;
};

}  // namespace husk::audit
