#pragma once

#include <memory>

#include "process/child.hpp"
#include "support/temp_folder.hpp"

namespace husk::test {

/// A Docker daemon of the test's own, which may be killed or frozen. It has network and mount namespaces of
/// its own, knows gVisor as the runtime "runsc", and holds a copy of the default image. It needs root.
class PrivateEngine {
 public:
  /// `also_listen` is a further address, such as "tcp://127.0.0.1:PORT".
  explicit PrivateEngine(std::string also_listen = {});
  PrivateEngine(const PrivateEngine&) = delete;
  PrivateEngine& operator=(const PrivateEngine&) = delete;
  ~PrivateEngine();

  /// The value for DOCKER_HOST.
  [[nodiscard]] std::string host() const { return "unix://" + (folder_.path() / "sock").string(); }

  /// Sends a signal to the daemon alone.
  void signal(int number) const;

  /// Ends the daemon if it still runs, and starts it again on the same data.
  void restart();

 private:
  void start();
  void stop();

  TempFolder folder_;
  std::string also_listen_;
  std::unique_ptr<process::Child> containerd_;
  std::unique_ptr<process::Child> daemon_;
};

}  // namespace husk::test
