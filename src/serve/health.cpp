#include "serve/health.hpp"

namespace husk::serve {

using namespace std::chrono_literals;

bool Health::could_run_job() {
  const PoolCounts counts = pool_.counts();
  const bool starts_failed = std::exchange(failed_starts_, counts.failed_starts) != counts.failed_starts;
  if (healthy_ && (starts_failed || counts.idle + counts.lent + counts.starting == 0)) holds_until_ = {};
  if (!process::passed(holds_until_)) return healthy_;
  // A server that is merely busy is well, and a trial would wait behind its jobs.
  healthy_ = (counts.idle == 0 && counts.lent > 0 && !starts_failed) || trial();
  failed_starts_ = pool_.counts().failed_starts;
  holds_until_ = process::after(healthy_ ? 3s : 1s);
  return healthy_;
}

bool Health::trial() {
  try {
    const Handles handles;
    std::future<Result> result = pool_.run_async({.timeout = 4s}, handles);
    if (result.wait_for(5s) == std::future_status::ready) return result.get().succeeded();
    handles.cancel.cancel();
    // Others' jobs came first, unless the trial has a container and hears nothing from it.
    const PoolCounts counts = pool_.counts();
    return counts.waiting > 0 && counts.lent > 0;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace husk::serve
