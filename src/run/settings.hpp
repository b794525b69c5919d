// Checks a caller's options before anything is started.
#pragma once

#include <husk/options.hpp>

#include "engine/spec.hpp"

namespace husk::run {

/// The container that the options ask for. Throws invalid_input.
engine::Spec container_spec(const Options& options);

/// Throws invalid_input unless the options that belong to one job make sense.
void check_job_options(const Options& options);

/// The script's whole environment, as NAME=value, but for the image's PATH and LD_LIBRARY_PATH.
std::vector<std::string> script_environment(const engine::Spec& spec,
                                            const std::map<std::string, std::string>& added);

}  // namespace husk::run
