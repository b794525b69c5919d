#pragma once

#include "engine/driver.hpp"

namespace husk::engine::docker {

const Driver& docker_driver();
const Driver& podman_driver();

}  // namespace husk::engine::docker
