// From what kubectl and the cluster say to a cause and a remedy.
//
// What a cluster lacks is engine_unavailable, which a pool tries again and a batch doesn't. A pod that is
// lost is sandbox_failed, whose job a batch runs again.
#pragma once

#include <husk/container.hpp>
#include <husk/error.hpp>

#include "engine/kubernetes/status.hpp"

namespace husk::engine::kubernetes {

/// Whether the API server has answered a call with a no.
bool is_refusal(std::string_view complaint);

/// Whether a call can't have had an effect.
bool came_to_nothing(std::string_view complaint);

/// For a call that failed. `what` follows "can't".
Error diagnose_call(std::string_view what, std::string_view complaint);

/// Why a pod will never run, if its status says so. One that can't be scheduled still may.
std::optional<Error> diagnose_pod(const ContainerOptions& container, const std::string& name,
                                  const Status& status);

/// Why a pod isn't running yet.
Error diagnose_delay(const ContainerOptions& container, const std::string& name, const Status& status);

}  // namespace husk::engine::kubernetes
