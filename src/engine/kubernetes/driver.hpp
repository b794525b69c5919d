#pragma once

#include "engine/driver.hpp"

namespace husk::engine::kubernetes {

/// An empty namespace stands for that of kubectl's context.
const Driver& driver_in(const std::string& name_space);

}  // namespace husk::engine::kubernetes
