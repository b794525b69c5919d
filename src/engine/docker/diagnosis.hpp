// Why a container ended, where only its engine can tell.
#pragma once

#include <husk/error.hpp>

#include <optional>

#include "engine/spec.hpp"

namespace husk::engine {

/// The causes of a failed start that the user can mend, from the client's stderr.
std::optional<Error> diagnose_start(const Spec& spec, std::string_view complaints);

/// Whether the kernel killed for lack of memory in a container that has been removed.
/// `client_status` is the exit code of `run`, where that exited by itself.
bool ran_out_of_memory(const Spec& spec, const std::string& name, std::optional<int> client_status);

}  // namespace husk::engine
