#include "support/network.hpp"

#include <fmt/format.h>

#include "engine/docker/client.hpp"
#include "engine/driver.hpp"
#include "support/cluster.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"
#include "text/strings.hpp"

namespace husk::test {

namespace {

std::unique_ptr<process::Child> listen_on_network(const std::string& name, const std::string& program) {
  engine_says({"network", "create", "--internal", name});
  return engine::docker::start_client(
      *here().engine,
      {"run", "--rm", "--interactive", "--pull=never", "--name", name, "--network", name,
       "--ulimit=nofile=1024", "--ulimit=nproc=4096", "--entrypoint=python3", here().image, "-c", program});
}

std::unique_ptr<process::Child> listen_in_pod(const std::string& name, const std::string& program) {
  create_plain_pod(name, "{}", "import time; time.sleep(300)");
  kubectl_says({"wait", "--for=condition=Ready", "pod/" + name});
  return start_kubectl({"exec", "--stdin", name, "--", "python3", "-c", program});
}

}  // namespace

ListenerNetwork::ListenerNetwork() : name_(engine::new_container_name()) {
  listener_ = (here().engine == Engine::kubernetes ? listen_in_pod : listen_on_network)(
      name_, read_file(in_checkout("tests/support/listener.py")));
  const std::string greeting = read_until(listener_->out, "now\n");
  const auto words = text::split(greeting, " ");
  if (words.size() != 4) {
    const std::string complaint = process::finish(*listener_).err;
    remove();
    throw std::runtime_error("the listener didn't start: " + complaint);
  }
  address_ = words[2];
}

ListenerNetwork::~ListenerNetwork() {
  remove();
}

void ListenerNetwork::remove() noexcept {
  try {
    process::finish(*listener_);
    engine::driver_for(here().container()).remove(name_);
    if (here().engine != Engine::kubernetes) engine_says({"network", "rm", name_});
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
  }
}

proof::Target ListenerNetwork::target() const {
  return {.address = address_, .port = 8000, .name = name_, .was_reached = [this] {
            return text::contains(process::finish(*listener_).out, "reached");
          }};
}

}  // namespace husk::test
