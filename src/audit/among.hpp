#pragma once

#include <algorithm>
#include <initializer_list>

namespace husk::audit {

template <class Item>
bool among(const Item& item, std::initializer_list<std::type_identity_t<Item>> items) {
  return std::ranges::find(items, item) != items.end();
}

}  // namespace husk::audit
