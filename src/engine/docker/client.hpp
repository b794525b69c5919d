// The engine's command-line client, and what its complaints mean.
#pragma once

#include <husk/engine.hpp>
#include <husk/error.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/docker/dialect.hpp"
#include "process/run.hpp"

namespace husk::engine::docker {

/// Starts `docker ARGS…`. Throws engine_unavailable if there is no such program.
std::unique_ptr<process::Child> start_client(Engine engine, std::vector<std::string> args);

/// Runs `docker ARGS…` to its end. Failure is for the caller to judge.
process::Finished ask(Engine engine, std::vector<std::string> args, const process::RunOptions& options = {});

/// The error to throw if the client's stderr says that it couldn't reach its engine.
std::optional<Error> unreachable(Engine engine, std::string_view complaint);

/// The label that marks a container as husk's, and lets sweep_leftovers() tell its age. Pass it to `--label`.
std::string owner_label();

/// Removes a container and sees that it is gone. Throws cleanup_failed, naming it, after 10 s.
void remove_container(Engine engine, const std::string& name);

/// Removes husk's containers that aren't running and were made over an hour ago: they stay behind when a
/// client is killed between creating and starting one. A failure is left for the next sweep.
void sweep_leftovers(Engine engine);

}  // namespace husk::engine::docker
