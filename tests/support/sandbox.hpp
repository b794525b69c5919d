// Where the tests' scripts run. HUSK_ENGINE and its kin move them, as they move the CLI.
#pragma once

#include <husk/detonate.hpp>

#include "process/run.hpp"

namespace husk::test {

using namespace std::chrono_literals;

/// The options, with the engine, runtime and image under test where they name none.
Options here(Options options = {});

/// husk::detonate(), here.
Result run_code(std::string_view code, const Options& options = {});

/// Runs the engine's client, and throws unless it succeeds. Returns its stdout.
std::string engine_says(const std::vector<std::string>& args);

/// Runs build/husk to its end. `env` holds NAME=value entries.
process::Finished run_cli(std::vector<std::string> args, std::string input = {},
                          std::vector<std::string> env = {});

/// Whether the condition came true within the time.
bool eventually(Seconds patience, const std::function<bool()>& condition);

/// Reads a child's output until it holds `text`, for at most 30 s, and returns all that was read.
std::string read_until(const process::Descriptor& stream, std::string_view text);

/// A path in the checkout.
std::string in_checkout(std::string_view relative);

}  // namespace husk::test
