// The flags of `docker run` that ask for each of engine/guards.hpp.
#pragma once

#include "engine/docker/dialect.hpp"
#include "engine/driver.hpp"

namespace husk::engine::docker {

Traits traits_of(const ContainerOptions& container);

/// One request for every guard.
std::vector<GuardRequest> hardening(const ContainerOptions& container);

/// The flags for all guards but these.
Words hardening_without(const ContainerOptions& container, std::initializer_list<std::string_view> left_out);

}  // namespace husk::engine::docker
