#pragma once

#include <husk/error.hpp>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "process/run.hpp"

namespace husk::engine::kubernetes {

using Words = std::vector<std::string>;

/// Every pod of husk's has this label. Its value stands for the caller.
inline constexpr std::string_view caller_label = "husk.caller";
/// The time, in seconds since 1970, after which nobody waits for the pod to start.
inline constexpr std::string_view start_label = "husk.start-by";

/// kubectl, for one namespace. It keeps to the context that was current at its first call, so that
/// `kubectl config use-context` can't move a running batch to another cluster. Safe among threads.
class Client {
 public:
  /// An empty namespace stands for the context's.
  explicit Client(std::string name_space) : namespace_(std::move(name_space)) {}

  /// The whole command line. This and the calls below throw engine_unavailable if there is no kubectl, or it
  /// has no cluster.
  [[nodiscard]] Words command(const Words& args) const;

  [[nodiscard]] std::unique_ptr<process::Child> start(const Words& args) const;

  /// Failure is for the caller to judge.
  [[nodiscard]] process::Finished ask(const Words& args, const process::RunOptions& options = {}) const;

  /// Throws cleanup_failed, naming it, after 10 s at most.
  void remove(const std::string& pod) const;

  /// Removes any caller's pods that have ended, or that nobody has waited for in an hour.
  void sweep() const;

  /// sweep(), unless there has been one.
  void sweep_once() const;

  /// The names of the pods that match a label selector.
  [[nodiscard]] Words list(const std::string& selector) const;

 private:
  const std::string namespace_;
  mutable std::mutex mutex_;
  mutable std::optional<Words> flags_;
  mutable std::atomic<bool> swept_ = false;
};

/// Starts any program. Throws engine_unavailable.
std::unique_ptr<process::Child> start_program(Words argv);

std::int64_t unix_time();

}  // namespace husk::engine::kubernetes
