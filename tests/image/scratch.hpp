// What the image tests make, and remove again.
#pragma once

#include <husk/image.hpp>

#include <array>

#include "engine/docker/client.hpp"
#include "engine/driver.hpp"
#include "support/catch.hpp"
#include "support/temp_folder.hpp"

namespace husk::test {

/// Requires that `docker ARGS…` succeeds, and returns what it printed.
inline std::string docker(const std::vector<std::string>& args) {
  const auto finished = engine::docker::ask(Engine::docker, args, {.timeout = std::chrono::minutes(2)});
  INFO(finished.err);
  REQUIRE(finished.ok());
  return finished.out;
}

/// Makes `name` from `base`, as a Dockerfile with one RUN and these other lines would.
inline void derive(const std::string& name, const std::string& command,
                   const std::vector<std::string>& changes = {}, std::string_view base = default_image) {
  const std::string container = engine::new_container_name();
  docker({"run", "--name", container, "--label", engine::docker::owner_label(), "--network=none",
          std::string(base), "sh", "-ec", command});
  std::vector<std::string> commit{"commit"};
  for (const std::string& change : changes) commit.push_back("--change=" + change);
  commit.insert(commit.end(), {container, name});
  docker(commit);
  docker({"rm", container});
}

/// An image name of the test's own.
class ScratchImage {
 public:
  explicit ScratchImage(const std::string& prefix = "") : name(prefix + engine::new_container_name()) {}
  ScratchImage(const ScratchImage&) = delete;
  ScratchImage& operator=(const ScratchImage&) = delete;
  ~ScratchImage() { engine::docker::ask(Engine::docker, {"rmi", name}); }

  /// Runs a command as a script's user would.
  [[nodiscard]] std::string run(const std::vector<std::string>& command) const {
    std::vector<std::string> args{"run", "--rm", "--network=none", "--read-only", "--user=65534:65534", name};
    args.insert(args.end(), command.begin(), command.end());
    return docker(args);
  }

  void check_usable() const {
    CHECK(run({"python3", "-c", read_file(HUSK_ROOT "/tests/image/usable.py")}) == "usable\n");
  }

  const std::string name;
};

/// A server that says "listening on 127.0.0.1:PORT" on stderr.
class LoopbackServer {
 public:
  explicit LoopbackServer(const process::Command& command) : child_(command) {
    const std::string sign = "listening on ";
    const process::Deadline deadline = process::after(std::chrono::seconds(60));
    std::string log;
    while (log.find('\n', log.find(sign)) == std::string::npos) {
      std::array watched{pollfd{child_.err.get(), POLLIN, 0}};
      process::wait_for(watched, deadline);
      if (process::passed(deadline) || !process::read_some(child_.err.get(), log)) FAIL("no server: " << log);
    }
    const std::string rest = log.substr(log.find(sign) + sign.size());
    address = rest.substr(0, rest.find_first_not_of("0123456789.:"));
  }

  std::string address;

 private:
  process::Child child_;
};

}  // namespace husk::test
