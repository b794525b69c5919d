// Which classes and modules have their attributes set, or read, under names that are computed.
#pragma once

#include <optional>

#include "audit/scan/origins.hpp"
#include "audit/scan/resolver.hpp"

namespace husk::audit {

class Reflection {
 public:
  explicit Reflection(Project& project) : project_(project), resolver_(project, nullptr) {}

  /// Whether that is done to a class or a module of this name, or to an instance of the class.
  bool sets(std::string_view owner, bool is_module);

  /// A read through which one of its containers may be changed, if there is any.
  const Node* reaches(std::string_view owner, bool is_module);

 private:
  /// The reflection that comes to each owner.
  struct Owners {
    std::unordered_map<std::string_view, const Node*> classes;
    std::unordered_map<std::string, const Node*> modules;
    std::set<const Module*> lost;                       ///< Those in which a trail ends at something unknown.
    std::unordered_map<std::string_view, Nodes> calls;  ///< Of the functions that a trail has come to.

    void lose_in(const Module& module, const Node* where);
    [[nodiscard]] const Node* find(std::string_view owner, bool is_module) const;
  };

  /// A parameter as callers see it. Many functions share one, and its calls are visited once.
  struct Slot {
    std::string_view callee;
    int position = 0;
    std::string_view keyword;  ///< Empty for `*rest` and `**rest`.
    auto operator<=>(const Slot&) const = default;
  };

  static std::optional<Slot> slot_of(const Node& parameter);
  Owners trace(std::vector<Reflected> waiting);
  void add_owners(const Reflected& reflected, const Origins& origins, Owners& owners);
  const Nodes& calls_of(std::string_view callee, const Node* where, Owners& owners);
  Nodes arguments_for(const Slot& slot, const Node* where, Owners& owners);

  Project& project_;
  /// One of its own, since the answers that it keeps are given before the reflection is known.
  Resolver resolver_;
  std::optional<Owners> set_;
  std::optional<Owners> reached_;
};

}  // namespace husk::audit
