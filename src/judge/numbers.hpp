#pragma once

#include <string_view>

namespace husk::judge {

/// Whether two words are alike, or are decimal numbers within the tolerance, which is absolute up to 1 and
/// relative beyond. Two integers have to be spelled alike, an expected integer allows no relative error, and
/// NaN matches nothing.
bool words_match(std::string_view expected, std::string_view actual, double tolerance);

}  // namespace husk::judge
