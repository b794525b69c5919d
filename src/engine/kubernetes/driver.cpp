#include "engine/kubernetes/driver.hpp"

#include <unistd.h>

#include <fmt/format.h>

#include <cstdlib>

#include "engine/kubernetes/diagnosis.hpp"
#include "engine/kubernetes/manifest.hpp"
#include "engine/kubernetes/pod.hpp"
#include "json/syntax.hpp"

namespace husk::engine::kubernetes {
namespace {

using namespace std::chrono_literals;

constexpr auto time_between_pods = 100ms;

class ClusterDriver : public Driver {
 public:
  explicit ClusterDriver(const std::string& name_space) : client_(name_space) {}

  [[nodiscard]] Traits traits(const ContainerOptions& container) const override {
    return traits_of(container);
  }

  [[nodiscard]] std::unique_ptr<Container> start(const ContainerOptions& container,
                                                 const Launch& launch) const override {
    return std::make_unique<Pod>(client_, watch(), container, launch, [this] { return take_turn(); });
  }

  void remove(const std::string& name) const override { client_.remove(name); }

  void sweep() const override { client_.sweep(); }

  [[nodiscard]] Words members(const std::string& group) const override {
    return client_.list(fmt::format("{}={}", group_label, group));
  }

  [[nodiscard]] std::optional<Record> record_of(const std::string& host_name) const override {
    const auto pod = client_.ask({"get", "pod", "--ignore-not-found", "--output=json", "--", host_name});
    if (!pod.ok()) throw diagnose_call("look at the pod", pod.err);
    if (pod.out.empty()) return std::nullopt;
    const bool ended = status_of(json::parse(pod.out), false).sandbox_ended();
    const auto log = client_.ask({"logs", "--all-containers", "--", host_name});
    if (!log.ok()) throw diagnose_call("read the pod's log", log.err);
    return Record{ended ? "exited" : "running", log.out.empty() ? "none" : "the node's"};
  }

 private:
  /// It lasts for as long as there is a pod.
  std::shared_ptr<Watch> watch() const {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<Watch> watch = watch_.lock();
    if (!watch) watch_ = watch = std::make_shared<Watch>(client_);
    return watch;
  }

  bool take_turn() const {
    const std::scoped_lock lock(mutex_);
    if (!process::passed(next_turn_)) return false;
    next_turn_ = process::after(time_between_pods);
    return true;
  }

  const Client client_;
  mutable std::mutex mutex_;
  mutable std::weak_ptr<Watch> watch_;
  mutable process::Deadline next_turn_;
};

struct Known {
  Known(std::string its_key, const std::string& name_space, const Known* later)
      : key(std::move(its_key)), driver(name_space), next(later) {}

  std::string key;
  ClusterDriver driver;
  const Known* next;
};

/// Never destroyed, since a pool with static storage may still be using one at exit.
std::atomic<Known*> known_drivers = nullptr;  // NOLINT(*-avoid-non-const-global-variables)

}  // namespace

const Driver& driver_in(const std::string& name_space) {
  // A fork has none of a watch's threads, and a program may turn to another cluster's configuration.
  const char* const configuration = std::getenv("KUBECONFIG");  // NOLINT(concurrency-mt-unsafe)
  const std::string key =
      fmt::format("{} {} {}", getpid(), name_space, configuration != nullptr ? configuration : "");
  // There is no lock, which a fork could inherit while it is held.
  Known* head = known_drivers;
  while (true) {
    for (const Known* known = head; known != nullptr; known = known->next) {
      if (known->key == key) return known->driver;
    }
    auto added = std::make_unique<Known>(key, name_space, head);
    if (known_drivers.compare_exchange_strong(head, added.get())) return added.release()->driver;
  }
}

}  // namespace husk::engine::kubernetes
