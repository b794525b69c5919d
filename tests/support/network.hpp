#pragma once

#include <memory>

#include "process/child.hpp"
#include "prove/trial.hpp"

namespace husk::test {

/// An `--internal` network with a listener in a container on it, or a listener in a pod: somewhere harmless
/// for a script to aim at.
class ListenerNetwork {
 public:
  ListenerNetwork();
  ListenerNetwork(const ListenerNetwork&) = delete;
  ListenerNetwork& operator=(const ListenerNetwork&) = delete;
  ~ListenerNetwork();

  /// The name of both the network and the listener.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Its was_reached() ends the listener, so as to have all that it printed.
  [[nodiscard]] proof::Target target() const;

 private:
  void remove() noexcept;

  std::string name_;
  std::unique_ptr<process::Child> listener_;
  std::string address_;
};

}  // namespace husk::test
