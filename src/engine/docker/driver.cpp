#include "engine/docker/driver.hpp"

#include "engine/docker/client.hpp"
#include "engine/docker/container.hpp"
#include "engine/docker/hardening.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::engine::docker {
namespace {

std::string in_group(const std::string& group) {
  return std::string(group_label) + "=" + group;
}

class ClientDriver : public Driver {
 public:
  explicit ClientDriver(Engine engine) : engine_(engine) {}

  [[nodiscard]] Traits traits(const ContainerOptions& container) const override {
    return traits_of(container);
  }

  [[nodiscard]] std::unique_ptr<Container> start(const ContainerOptions& container,
                                                 const Launch& launch) const override {
    Words args{"--interactive", "--sig-proxy=false", "--pull",    "never",
               "--label",       owner_label(),       "--workdir", "/"};
    if (!launch.group.empty()) args.insert(args.end(), {"--label", in_group(launch.group)});
    if (!container.runtime.empty()) args.push_back("--runtime=" + container.runtime);
    auto requests = hardening(container);
    if (launch.edit_requests) launch.edit_requests(requests);
    for (const GuardRequest& request : requests)
      args.insert(args.end(), request.words.begin(), request.words.end());
    args.insert(args.end(), {"--", container.image});
    args.insert(args.end(), launch.python_args.begin(), launch.python_args.end());
    return std::make_unique<RunningContainer>(container, new_container_name(), std::move(args));
  }

  void remove(const std::string& name) const override { remove_container(engine_, name); }

  void sweep() const override { sweep_leftovers(engine_); }

  [[nodiscard]] Words members(const std::string& group) const override {
    const auto listing =
        ask(engine_, {"ps", "--all", "--filter=label=" + in_group(group), "--format={{.Names}}"});
    const auto names = text::split(listing.out, "\n");
    return {names.begin(), names.end()};
  }

  [[nodiscard]] std::optional<Record> record_of(const std::string& host_name) const override {
    const auto answer = ask(engine_, {"container", "inspect", "--format",
                                      "{{.State.Status}} {{.HostConfig.LogConfig.Type}}", "--", host_name});
    if (const auto words = text::split(answer.out, " \n"); answer.ok() && words.size() == 2)
      return Record{text::printable(words[0]), text::printable(words[1])};
    if (text::contains(text::lower(answer.err), "no such container")) return std::nullopt;
    throw Error(ErrorKind::sandbox_failed, "can't inspect the container: " + text::excerpt(answer.err));
  }

 private:
  Engine engine_;
};

}  // namespace

const Driver& docker_driver() {
  // Never destroyed, since a pool with static storage may still be using it at exit.
  static const auto* const driver = new ClientDriver(Engine::docker);
  return *driver;
}

const Driver& podman_driver() {
  static const auto* const driver = new ClientDriver(Engine::podman);
  return *driver;
}

}  // namespace husk::engine::docker
