// What a user can do about each cause of an uncertain verdict.
#pragma once

#include "audit/confirm/repo.hpp"

namespace husk::audit::confirming {

/// A reason that the host doesn't know becomes "crash".
SettledFinding uncertain(const Obstacle& obstacle);

}  // namespace husk::audit::confirming
