#include "serve/health.hpp"

namespace husk::serve {

using namespace std::chrono_literals;

bool Health::could_run_job() {
  const PoolCounts counts = pool_.counts();
  const bool in_doubt =
      counts.failed_starts != failed_starts_ || counts.idle + counts.lent + counts.starting == 0;
  if (!(healthy_ && in_doubt) && !process::passed(holds_until_)) return healthy_;
  // A trial would wait behind the jobs of a busy server. Containers that are stuck look busy too, so that
  // only keeps a server well that was so.
  const bool busy = healthy_ && counts.idle == 0 && counts.lent > 0;
  healthy_ = (!in_doubt && (busy || !process::passed(last_result_.load() + 1s))) || trial();
  failed_starts_ = pool_.counts().failed_starts;
  holds_until_ = process::after(healthy_ ? 2s : 1s);
  return healthy_;
}

bool Health::trial() {
  try {
    const Handles handles;
    const process::Deadline start = process::Clock::now();
    std::future<Result> result = pool_.run_async({.timeout = 4s}, handles);
    if (result.wait_for(5s) == std::future_status::ready && result.get().succeeded()) return true;
    // Others' jobs may have come first.
    const PoolCounts counts = pool_.counts();
    handles.cancel.cancel();
    if (last_result_.load() > start || (healthy_ && counts.waiting > 0 && counts.lent > 0)) return true;
    throw Error(ErrorKind::engine_unavailable, "an empty job didn't run in 5 s");
  } catch (const Error& error) {
    if (healthy_) tell_(error);
    return false;
  }
}

}  // namespace husk::serve
