#pragma once

#include <husk/cancel.hpp>
#include <husk/units.hpp>

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "batch/file.hpp"

namespace husk::batch {

/// Keeps reading a pipe into a temporary file, so that a caller who writes all its jobs before it reads a
/// result never blocks. The file is emptied whenever all of it has been taken. Safe among threads.
class Spool {
 public:
  /// It reads from a copy of `fd`.
  Spool(int fd, const CancelToken& cancel);
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  /// Whether the pipe ended, or the spool was stopped, in that time. Throws invalid_input if reading failed.
  bool await_end(std::optional<Seconds> patience);
  /// After the end, and with nothing taken: all that came.
  [[nodiscard]] const File& file() const { return file_; }

  /// Waits for the next bytes. Empty at the end, and once stopped. Throws invalid_input if reading failed.
  std::string take();

  void stop();
  [[nodiscard]] bool stopped() const { return stop_.cancelled() || cancel_.cancelled(); }

 private:
  void fill();

  const process::Descriptor pipe_;
  const File file_ = File::temporary();
  const CancelToken cancel_;
  const CancelToken stop_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t written_ = 0;
  std::uint64_t taken_ = 0;
  bool ended_ = false;
  std::exception_ptr failure_;
  std::thread filler_;
};

}  // namespace husk::batch
