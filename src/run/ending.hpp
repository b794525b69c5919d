#pragma once

#include <husk/result.hpp>

#include "wire/frame.hpp"

namespace husk::run {

/// The supervisor's exit frame.
struct Exit {
  explicit Exit(const wire::Fields& fields);

  std::uint64_t status;  ///< As wait() gives it on Linux.
  bool stopped;          ///< The supervisor killed the script.
  Seconds elapsed;
  Seconds cpu_time;
  Size peak_memory;
  std::optional<std::uint64_t> oom_kills;
  std::string test_state;  ///< "passed", "failed", "unrunnable", or empty if no test reported.
  std::string test_failure;
};

/// All that is known of how a job ended.
struct Ending {
  std::optional<Exit> exit{};
  bool cancelled = false;
  bool engine_saw_oom = false;
  bool output_overflowed = false;
  bool deadline_passed = false;  ///< On the host's clock, before an exit frame came.
  Seconds elapsed{};             ///< On the host's clock.
};

/// Sets the outcome and the figures. False if nothing explains the end, which is the sandbox's failure.
bool conclude(const Ending& ending, Seconds timeout, Result& result);

}  // namespace husk::run
