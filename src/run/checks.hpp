#pragma once

#include <husk/units.hpp>

#include <string_view>
#include <vector>

namespace husk::run {

/// Throws invalid_input, naming the option, unless it is above 0 and at most 30 days.
void check_duration(Seconds duration, std::string_view name);

/// The same unless Linux can hand each word to a program, and they are within `all_words` together.
void check_words(const std::vector<std::string>& words, std::string_view name, Size all_words = KiB(400));

}  // namespace husk::run
