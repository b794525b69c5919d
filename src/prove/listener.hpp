#pragma once

#include "process/descriptor.hpp"
#include "prove/trial.hpp"

namespace husk::proof {

/// A TCP port on the host's loopback, which no script should reach.
class LoopbackListener {
 public:
  LoopbackListener();

  /// Valid while this lives.
  [[nodiscard]] Target target() const;

 private:
  process::Descriptor socket_;
  int port_ = 0;
};

}  // namespace husk::proof
