#pragma once

#include <husk/error.hpp>
#include <husk/pool.hpp>

#include <csignal>
#include <utility>

namespace husk::judge {

/// Calls `run` with the job. In a cluster, a pod can be evicted or cut off through no fault of the job's,
/// which then gets another. A job has no effect but what comes back, so that is safe unless `handles` take it
/// as it comes.
template <class Run>
Result with_attempts(const PoolOptions& pool, Job job, const Handles& handles, const Run& run) {
  constexpr int attempts = 3;
  const bool again = pool.engine == Engine::kubernetes && !handles.input_fd && !handles.on_out &&
                     !handles.on_err && !handles.out_dir;
  if (!again) return run(std::move(job));
  bool was_killed = false;
  for (int failures = 0;;) {
    try {
      Result result = run(job);
      // A node that shuts down can kill the script a moment before its supervisor.
      const bool killed = result.signal == SIGKILL || result.signal == SIGTERM;
      if (!killed || std::exchange(was_killed, true)) return result;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::sandbox_failed || ++failures == attempts) throw;
    }
  }
}

}  // namespace husk::judge
