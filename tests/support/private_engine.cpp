#include "support/private_engine.hpp"

#include <unistd.h>

#include <fmt/format.h>

#include <csignal>

#include "support/sandbox.hpp"

namespace husk::test {
namespace {

// A daemon without a bridge deletes docker0, and both daemons keep sockets at fixed places under /run.
constexpr const char* cover_the_machines_engine = R"(set -e
for folder in /run/docker /run/containerd; do mkdir -p $folder; mount -t tmpfs tmpfs $folder; done
exec "$@")";

/// Its output goes to a file, since nobody would read a pipe. It ends with the test, even a killed one.
std::unique_ptr<process::Child> start_logged(const std::filesystem::path& log,
                                             std::vector<std::string> argv) {
  argv.insert(argv.begin(), {"sh", "-c", R"(exec setpriv --pdeathsig TERM "$@" >>"$0" 2>&1)", log});
  return std::make_unique<process::Child>(process::Command{std::move(argv)});
}

void end(std::unique_ptr<process::Child>& child) {
  if (child && !child->wait(process::Clock::now())) {
    for (const int number : {SIGCONT, SIGTERM}) kill(child->pid(), number);
    child->wait(process::after(20s));
  }
  child.reset();
}

void await(const process::Child& child, const std::filesystem::path& log,
           const std::function<bool()>& ready) {
  if (!eventually(60s, ready)) {
    throw std::runtime_error(
        fmt::format("the private engine (process {}) didn't start: {}", child.pid(), read_file(log)));
  }
}

}  // namespace

PrivateEngine::PrivateEngine(std::string also_listen) : also_listen_(std::move(also_listen)) {
  if (geteuid() != 0) throw std::runtime_error("a private engine needs root: run this test with sudo");
  const std::string root = folder_.path();
  // A containerd of its own, or the daemon would use the machine's where there is one.
  const auto settings = folder_.write("containerd.toml", fmt::format(R"(version = 2
root = "{0}/containerd"
state = "{0}/state"
disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]
grpc.address = "{0}/containerd.sock"
)",
                                                                     root));
  containerd_ =
      start_logged(root + "/log", {"unshare", "--net", "--mount", "sh", "-c", cover_the_machines_engine, "sh",
                                   "containerd", "--config", settings});
  // Its socket shows that the namespaces are there for the daemon to join.
  await(*containerd_, root + "/log", [&] { return std::filesystem::exists(root + "/containerd.sock"); });

  // Only "runsc" is what it is called. The other two are for seeing that husk doesn't trust a name.
  folder_.write("daemon.json", fmt::format(R"({{
  "data-root": "{0}/data", "exec-root": "{0}/run", "pidfile": "{0}/pid", "containerd": "{0}/containerd.sock",
  "hosts": ["{1}"{2}], "tls": false, "bridge": "none", "iptables": false, "ip-forward": false, "ip-masq": false,
  "runtimes": {{"runsc": {{"path": "runsc", "runtimeArgs": ["--network=none"]}},
               "renamed": {{"path": "runsc", "runtimeArgs": ["--network=none"]}},
               "runsc-in-name": {{"path": "runc"}}}}
}})",
                                           root, host(), also_listen_.empty() ? "" : R"(, "fd://")"));
  start();
  const auto copied = process::run(
      {{"sh", "-c", R"(docker save husk-python | docker --host "$0" load)", host()}}, {.timeout = 120s});
  if (!copied.ok()) throw std::runtime_error("can't copy the image to the private engine: " + copied.err);
}

PrivateEngine::~PrivateEngine() {  // NOLINT(bugprone-exception-escape): a stuck engine should end the test
  // After a crash, only a new daemon ends the old one's containers.
  if (daemon_->wait(process::Clock::now())) start();
  stop();
  end(containerd_);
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
  std::vector<std::string> argv{"nsenter",
                                "--net",
                                "--mount",
                                "--target",
                                std::to_string(containerd_->pid()),
                                "dockerd",
                                "--config-file",
                                folder_.path() / "daemon.json"};
  if (!also_listen_.empty()) {
    argv.insert(argv.begin(), {"python3", in_checkout("tests/support/with_socket.py"),
                               also_listen_.substr(std::string_view("tcp://").size())});
  }
  daemon_ = start_logged(folder_.path() / "log", std::move(argv));
  await(*daemon_, folder_.path() / "log",
        [&] { return process::run({{"docker", "--host", host(), "version"}}).ok(); });
}

void PrivateEngine::stop() {
  end(daemon_);
}

}  // namespace husk::test
