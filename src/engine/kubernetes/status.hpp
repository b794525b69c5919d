#pragma once

#include <optional>
#include <string>

#include "json/value.hpp"

namespace husk::engine::kubernetes {

/// What the cluster says of one of husk's pods.
struct Status {
  /// Why a container waits, or how it ended.
  struct Account {
    std::string reason;
    std::string message;
    std::optional<int> exit_code;  ///< Empty while it waits.
  };

  std::string node;
  bool running = false;  ///< Both containers are.
  std::string unschedulable;
  /// Why the cluster has taken it away: an eviction, a deletion, its deadline or a lost node.
  std::string loss;
  std::optional<Account> sandbox;
  std::optional<Account> relay;

  [[nodiscard]] bool sandbox_ended() const { return sandbox && sandbox->exit_code; }

  /// The reason alone is also given for a supervisor that outlived the kill of another process.
  [[nodiscard]] bool killed_for_memory() const {
    return sandbox_ended() && sandbox->reason == "OOMKilled" && sandbox->exit_code == 137;
  }
};

Status status_of(const json::Value& pod, bool deleted);

/// What the pod has beyond what husk asked for, such as an injected container or token. Empty for nothing.
std::string additions_to(const json::Value& pod);

/// Empty unless the value is a string.
std::string string_in(const json::Value& value);

}  // namespace husk::engine::kubernetes
