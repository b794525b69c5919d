#pragma once

#include <husk/container.hpp>

#include <map>
#include <vector>

namespace husk::run {

/// With this in its environment, a script's output is buffered as CPython would.
inline const std::pair<const char*, const char*> buffered_output{"PYTHONUNBUFFERED", ""};

/// The script's whole environment, as NAME=value, but for the image's PATH and LD_LIBRARY_PATH.
std::vector<std::string> script_environment(const ContainerOptions& container,
                                            const std::map<std::string, std::string>& added);

}  // namespace husk::run
