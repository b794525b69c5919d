// Why a container ended, where only its engine can tell.
#pragma once

#include <husk/container.hpp>
#include <husk/error.hpp>

#include <optional>

namespace husk::engine::docker {

/// The causes for which no container of husk's will start on this engine, from the client's stderr.
std::optional<Error> diagnose_engine(Engine engine, std::string_view complaints);

/// All causes of a failed start that the user can mend, from the client's stderr.
std::optional<Error> diagnose_start(const ContainerOptions& container, std::string_view complaints);

/// Whether the kernel killed for lack of memory in a container that has been removed.
/// `client_status` is the exit code of `run`, where that exited by itself.
bool ran_out_of_memory(Engine engine, const std::string& name, std::optional<int> client_status);

}  // namespace husk::engine::docker
