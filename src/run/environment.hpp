#pragma once

#include <husk/container.hpp>

#include <map>
#include <vector>

namespace husk::run {

/// With this in its environment, a script's output is buffered as CPython would.
inline const std::pair<const char*, const char*> buffered_output{"PYTHONUNBUFFERED", ""};

bool buffers_output(const std::map<std::string, std::string>& env);

/// Whether an interpreter that was started with `started` can serve a job that wants `wanted`. A pool's can
/// still turn buffering on.
bool can_serve(std::map<std::string, std::string> started, const std::map<std::string, std::string>& wanted);

/// The script's whole environment, as NAME=value, but for the image's PATH and LD_LIBRARY_PATH.
std::vector<std::string> script_environment(const ContainerOptions& container,
                                            const std::map<std::string, std::string>& added);

}  // namespace husk::run
