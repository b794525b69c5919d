#include "batch/spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <husk/error.hpp>

#include <algorithm>
#include <cerrno>

namespace husk::batch {
namespace {

constexpr std::size_t gulp = 65536;

[[noreturn]] void fail_to_read() {
  throw Error(ErrorKind::invalid_input, "can't read the jobs: " + process::last_error());
}

process::Descriptor copy_of(int fd) {
  process::Descriptor copy(fcntl(fd, F_DUPFD_CLOEXEC, 3));
  if (!copy) fail_to_read();
  return copy;
}

}  // namespace

Spool::Spool(int fd, const CancelToken& cancel) : pipe_(copy_of(fd)), cancel_(cancel) {
  filler_ = std::thread([this] {
    std::exception_ptr failure;
    try {
      fill();
    } catch (...) {
      failure = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    failure_ = std::move(failure);
    ended_ = true;
    changed_.notify_all();
  });
}

Spool::~Spool() {
  stop();
  filler_.join();
}

void Spool::fill() {
  std::array<char, gulp> buffer{};
  while (!stopped()) {
    std::array watched{pollfd{pipe_.get(), POLLIN, 0}};
    process::wait_for(watched, process::after(std::chrono::milliseconds(100)));
    if (watched[0].revents == 0) continue;
    const ssize_t count = ::read(pipe_.get(), buffer.data(), buffer.size());
    if (count == 0) return;
    if (count < 0 && errno != EINTR && errno != EAGAIN) fail_to_read();
    if (count < 0) continue;
    const std::scoped_lock lock(mutex_);
    file_.write({buffer.data(), static_cast<std::size_t>(count)});
    written_ += static_cast<std::uint64_t>(count);
    changed_.notify_all();
  }
}

bool Spool::await_end(std::optional<Seconds> patience) {
  std::unique_lock lock(mutex_);
  if (patience) {
    changed_.wait_for(lock, *patience, [this] { return ended_; });
  } else {
    changed_.wait(lock, [this] { return ended_; });
  }
  if (failure_) std::rethrow_exception(failure_);
  return ended_;
}

std::string Spool::take() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return taken_ < written_ || ended_ || stopped(); });
  if (stopped()) return "";
  if (taken_ == written_ && failure_) std::rethrow_exception(failure_);
  std::string bytes = file_.read_at(taken_, std::min<std::uint64_t>(written_ - taken_, gulp));
  taken_ += bytes.size();
  if (taken_ == written_) {
    if (ftruncate(file_.fd(), 0) != 0 || lseek(file_.fd(), 0, SEEK_SET) != 0) file_.fail("empty");
    taken_ = written_ = 0;
  }
  return bytes;
}

void Spool::stop() {
  const std::scoped_lock lock(mutex_);
  stop_.cancel();
  changed_.notify_all();
}

}  // namespace husk::batch
