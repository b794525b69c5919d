#include "run/environment.hpp"

#include <fmt/format.h>

#include <cmath>

namespace husk::run {

bool buffers_output(const std::map<std::string, std::string>& env) {
  const auto found = env.find(buffered_output.first);
  return found != env.end() && found->second.empty();
}

bool can_serve(std::map<std::string, std::string> started, const std::map<std::string, std::string>& wanted) {
  if (buffers_output(wanted)) started.insert(buffered_output);
  return started == wanted;
}

std::vector<std::string> script_environment(const ContainerOptions& container,
                                            const std::map<std::string, std::string>& added) {
  std::map<std::string, std::string> env = added;
  env.insert({{"HOME", "/tmp/home"},
              {"USER", "nobody"},
              {"LANG", "C.UTF-8"},
              {"PYTHONUNBUFFERED", "1"},           // Output printed before a kill isn't lost.
              {"PYTHONDONTWRITEBYTECODE", "1"}});  // No __pycache__ among the returned files.
  if (env.at(buffered_output.first).empty()) env.erase(buffered_output.first);
  // Libraries size their thread pools by the host's CPUs, which on a large host runs into the process limit.
  for (const char* name :
       {"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "PYTHON_CPU_COUNT"}) {
    env.emplace(name, fmt::format("{:.0f}", std::ceil(container.cpus)));
  }
  std::vector<std::string> entries;
  entries.reserve(env.size());
  for (const auto& [name, value] : env) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

}  // namespace husk::run
