#pragma once

#include <husk/job.hpp>
#include <husk/result.hpp>

#include "wire/messages.hpp"

namespace husk::run {

/// All that is known of how a job ended.
struct Ending {
  std::optional<wire::Exit> exit{};
  bool cancelled = false;
  bool engine_saw_oom = false;
  bool output_overflowed = false;
  bool deadline_passed = false;  ///< On the host's clock, before an exit frame came.
  Seconds elapsed{};             ///< On the host's clock.
};

/// The wall time after which the job is ended, however long it was kept waiting.
Seconds wall_limit(const Job& job);

/// Sets the outcome and the figures. False if nothing explains the end, which is the sandbox's failure.
/// Throws sandbox_failed for a job with a fair timeout that was ended before it had had its time.
bool conclude(const Ending& ending, const Job& job, Result& result);

}  // namespace husk::run
