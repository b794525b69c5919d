#pragma once

#include <fcntl.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <string>

namespace husk::test {

/// Notes what a library may not do to its caller, from now on. The process must have no child of its own.
class LeakWatch {
 public:
  LeakWatch() : old_handler_(std::signal(SIGPIPE, [](int) { ++broken_pipes_; })) { broken_pipes_ = 0; }
  LeakWatch(const LeakWatch&) = delete;
  LeakWatch& operator=(const LeakWatch&) = delete;
  ~LeakWatch() { std::signal(SIGPIPE, old_handler_); }

  /// Empty if all is well.
  [[nodiscard]] std::string found() const {
    std::string leaks;
    if (const int more = open_descriptors() - descriptors_)
      leaks += std::to_string(more) + " more descriptors. ";
    siginfo_t info{};
    if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0) leaks += "A child process. ";
    if (broken_pipes_ > 0) leaks += "SIGPIPE. ";
    return leaks;
  }

 private:
  /// A new descriptor takes the lowest free number, so a leak shows among these.
  static int open_descriptors() {
    int count = 0;
    for (int fd = 0; fd < 1024; ++fd) count += fcntl(fd, F_GETFD) >= 0 ? 1 : 0;
    return count;
  }

  static inline std::atomic<int> broken_pipes_ = 0;
  void (*old_handler_)(int);
  int descriptors_ = open_descriptors();
};

}  // namespace husk::test
