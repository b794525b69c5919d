#include "audit/scan/index.hpp"

#include <utility>

namespace husk::audit {

void Index::seal() {
  std::vector<Added> added = std::exchange(added_, {});
  std::ranges::stable_sort(added, {}, &Added::key);
  nodes_.reserve(added.size());
  for (const auto& [key, node] : added) {
    if (groups_.empty() || groups_.back().key != key)
      groups_.push_back({key, static_cast<std::uint32_t>(nodes_.size()), 0});
    ++groups_.back().size;
    nodes_.push_back(node);
  }
}

NodeSpan Index::operator[](std::string_view name) const {
  if (groups_.empty()) return {};
  const Key key(name);
  const auto found = std::ranges::lower_bound(groups_, key, {}, &Group::key);
  if (found == groups_.end() || found->key != key) return {};
  return NodeSpan(nodes_).subspan(found->first, found->size);
}

std::vector<std::string_view> Index::names() const {
  std::vector<std::string_view> all(groups_.size());
  std::ranges::transform(groups_, all.begin(), [](const Group& group) { return group.key.name; });
  return all;
}

}  // namespace husk::audit
