#pragma once

#include <condition_variable>
#include <future>
#include <map>

#include "engine/kubernetes/client.hpp"
#include "engine/kubernetes/status.hpp"

namespace husk::engine::kubernetes {

/// Looks after all of one caller's pods: one `kubectl get --watch` tells how each is doing, and a janitor
/// deletes them if the caller is killed. Safe among threads.
class Watch {
 public:
  /// Throws engine_unavailable.
  explicit Watch(const Client& client);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  /// The value of caller_label for its pods.
  [[nodiscard]] const std::string& caller() const { return caller_; }

  /// From before the pod is created, until forget().
  void follow(const std::string& pod);
  void forget(const std::string& pod);

  /// The latest status, once `wanted` holds for it or the deadline has passed.
  Status await(const std::string& pod, const std::function<bool(const Status&)>& wanted,
               process::Deadline deadline);
  Status now(const std::string& pod);

  /// What the cluster said, if it has refused the watch.
  std::string refusal();

 private:
  void keep_watching();
  void take(std::string_view event);

  const Client& client_;
  const std::string caller_;
  const std::unique_ptr<process::Child> janitor_;
  const CancelToken closed_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Status> pods_;
  std::string refusal_;
  std::future<void> sweeper_;
  std::future<void> watcher_;
};

}  // namespace husk::engine::kubernetes
