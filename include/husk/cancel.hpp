#pragma once

#include <atomic>
#include <memory>

#pragma GCC visibility push(default)
namespace husk {

/// Ends work from another thread or from a signal handler. Copies share one flag, which is never reset.
class CancelToken {
 public:
  CancelToken() = default;
  // There is no move, so that no token is ever empty.
  CancelToken(const CancelToken&) = default;
  CancelToken& operator=(const CancelToken&) = default;
  ~CancelToken() = default;

  void cancel() const noexcept { flag_->store(true); }
  [[nodiscard]] bool cancelled() const noexcept { return flag_->load(); }

 private:
  std::shared_ptr<std::atomic<bool>> flag_ = std::make_shared<std::atomic<bool>>(false);
};

}  // namespace husk
#pragma GCC visibility pop
