#include "support/private_engine.hpp"

#include <fmt/format.h>

#include <csignal>

#include "support/sandbox.hpp"

namespace husk::test {
namespace {

/// Its output goes to a file, since nobody would read a pipe.
std::unique_ptr<process::Child> start_logged(const std::filesystem::path& log,
                                             std::vector<std::string> argv) {
  argv.insert(argv.begin(), {"sh", "-c", R"(exec "$@" >>"$0" 2>&1)", log});
  return std::make_unique<process::Child>(process::Command{std::move(argv)});
}

void end(std::unique_ptr<process::Child>& child) {
  if (child && !child->wait(process::Clock::now())) {
    for (const int number : {SIGCONT, SIGTERM}) kill(child->pid(), number);
    child->wait(process::after(20s));
  }
  child.reset();
}

}  // namespace

PrivateEngine::PrivateEngine(std::string also_listen) : also_listen_(std::move(also_listen)) {
  const std::string root = folder_.path();
  // A containerd of its own, or the daemon would use the machine's where there is one.
  const auto settings = folder_.write("containerd.toml", fmt::format(R"(version = 2
root = "{0}/containerd"
state = "{0}/state"
disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]
grpc.address = "{0}/containerd.sock"
)",
                                                                     root));
  containerd_ = start_logged(folder_.path() / "log", {"containerd", "--config", settings});
  folder_.write("daemon.json",
                fmt::format(R"({{
  "data-root": "{0}/data", "exec-root": "{0}/run", "pidfile": "{0}/pid", "containerd": "{0}/containerd.sock",
  "hosts": ["{1}"{2}], "tls": false, "bridge": "none", "iptables": false, "ip-forward": false, "ip-masq": false,
  "runtimes": {{"runsc": {{"path": "/usr/bin/runsc", "runtimeArgs": ["--network=none"]}}}}
}})",
                            root, host(), also_listen_.empty() ? "" : ", \"" + also_listen_ + "\""));
  start();
  const auto copied = process::run(
      {{"sh", "-c", R"(docker save husk-python | docker --host "$0" load)", host()}}, {.timeout = 120s});
  if (!copied.ok()) throw std::runtime_error("can't copy the image to the private engine: " + copied.err);
}

PrivateEngine::~PrivateEngine() {  // NOLINT(bugprone-exception-escape): a stuck engine should end the test
  // After a crash, only a new daemon ends the old one's containers and undoes its mounts.
  if (daemon_->wait(process::Clock::now())) start();
  stop();
  end(containerd_);
  process::run(
      {{"sh", "-c", R"(findmnt -rno TARGET | grep "^$0/" | sort -r | xargs -r umount -l)", folder_.path()}});
}

void PrivateEngine::signal(int number) const {
  kill(daemon_->pid(), number);
}

void PrivateEngine::restart() {
  stop();
  start();
}

void PrivateEngine::start() {
  std::filesystem::remove(folder_.path() / "pid");
  daemon_ =
      start_logged(folder_.path() / "log", {"dockerd", "--config-file", folder_.path() / "daemon.json"});
  if (!eventually(60s, [&] { return process::run({{"docker", "--host", host(), "version"}}).ok(); })) {
    throw std::runtime_error("the private engine didn't start: " + read_file(folder_.path() / "log"));
  }
}

void PrivateEngine::stop() {
  end(daemon_);
}

}  // namespace husk::test
