#include "engine/driver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <random>

#include "engine/docker/driver.hpp"
#include "engine/kubernetes/driver.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk {

Engine parse_engine(std::string_view name) {
  std::string names;
  for (const Engine known : {Engine::docker, Engine::podman, Engine::kubernetes}) {
    if (to_string(known) == name) return known;
    names += fmt::format("{} {}", names.empty() ? "neither" : " nor", to_string(known));
  }
  throw Error(ErrorKind::invalid_input, text::quote(name) + " is " + names, "engine");
}

namespace engine {

const Driver& driver_for(const ContainerOptions& container) {
  if (container.engine == Engine::kubernetes) return kubernetes::driver_in(container.kubernetes_namespace);
  return container.engine == Engine::podman ? docker::podman_driver() : docker::docker_driver();
}

void Driver::remove_all(const std::vector<std::string>& names) const {
  // Side by side, since each takes its whole time where the engine hangs.
  std::vector<std::future<void>> removals;
  removals.reserve(names.size());
  for (const std::string& name : names)
    removals.push_back(std::async(std::launch::async | std::launch::deferred, [&] { remove(name); }));
  std::string message;
  std::string left;
  for (std::size_t i = 0; i < names.size(); ++i) {
    try {
      removals[i].get();
    } catch (const Error& error) {
      message += (message.empty() ? "" : ". ") + error.unworded();
      left += (left.empty() ? "" : " ") + names[i];
    }
  }
  if (!left.empty()) throw Error(ErrorKind::cleanup_failed, message, left);
}

std::string new_container_name() {
  std::random_device random;
  return fmt::format("husk-{:08x}{:08x}", random(), random());
}

void check_image_name(std::string_view name) {
  const auto alphanumeric = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
  };
  const auto allowed = [&](char c) { return alphanumeric(c) || text::contains("._-/:@", {&c, 1}); };
  if (name.empty() || name.size() > 512 || !alphanumeric(name.front()) ||
      !std::ranges::all_of(name, allowed)) {
    throw Error(ErrorKind::invalid_input,
                text::quote(name) + " isn't an image name: write one such as husk-python or python:3.13-slim",
                "image");
  }
}

}  // namespace engine
}  // namespace husk
