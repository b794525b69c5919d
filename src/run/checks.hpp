#pragma once

#include <husk/units.hpp>

#include <string_view>

namespace husk::run {

/// Throws invalid_input, naming the option, unless it is above 0 and at most 30 days.
void check_duration(Seconds duration, std::string_view name);

}  // namespace husk::run
