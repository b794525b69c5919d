// The pod that asks for each of engine/guards.hpp, as far as a pod can. The supervisor does the rest.
#pragma once

#include <array>

#include "engine/driver.hpp"
#include "engine/kubernetes/client.hpp"

namespace husk::engine::kubernetes {

inline constexpr std::string_view sandbox_container = "sandbox";
inline constexpr std::string_view relay_container = "relay";
inline constexpr auto own_volumes = std::to_array<std::string_view>({"tmp", "shm", "passwd"});

/// What the relay's container may use, on top of the caller's limits.
inline constexpr Size relay_memory = MiB(48);

Traits traits_of(const ContainerOptions& container);

/// As YAML.
std::string manifest(const ContainerOptions& container, const Launch& launch, const std::string& name,
                     const std::string& caller);

/// The command line of guest/pod/relay.py.
Words relay_command(Seconds patience);

/// Whether an image's name says where to pull it from. Any other has to be on the nodes.
bool names_registry(std::string_view image);

}  // namespace husk::engine::kubernetes
