// The engine's own seccomp filter. It isn't among the flags of every run, since a flag would replace a
// stricter profile that an operator has set.
#pragma once

#include <optional>

#include "engine/docker/dialect.hpp"

namespace husk::engine::docker {

/// The flags that give a container the engine's filter: none where that is the default. Empty if no flag
/// would. It asks the engine, which is too slow for every run.
std::optional<Words> filter_flags(Engine engine);

}  // namespace husk::engine::docker
