#include "observe/tally.hpp"

namespace husk::observe {

void Tally::add(Event event, std::uint64_t order) {
  std::tuple key{event.category, event.action, event.target};
  if (const auto known = index_.find(key); known != index_.end()) {
    Event& first = events_[known->second].second;
    ++first.count;
    // One attempt that got through mustn't hide behind others that didn't.
    if (first.blocked != false && event.blocked != true) first.blocked = event.blocked;
  } else if (sizes_[event.category] < room) {
    ++sizes_[event.category];
    index_.emplace(std::move(key), events_.size());
    events_.emplace_back(order, std::move(event));
  } else {
    overflowed_.insert(event.category);
  }
}

const Event* Tally::find(const Event& like) const {
  const auto known = index_.find({like.category, like.action, like.target});
  return known == index_.end() ? nullptr : &events_[known->second].second;
}

}  // namespace husk::observe
