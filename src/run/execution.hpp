// A job from its release to its last frame.
//
// At the time limit, at the output limit or on cancellation, the host asks the supervisor to stop the script,
// since that keeps the figures, the OOM count and the files. It doesn't rely on an answer: after a short
// grace this returns, and the container is removed by force.
#pragma once

#include <array>

#include "run/ending.hpp"
#include "run/job.hpp"
#include "run/link.hpp"

namespace husk::run {

class Execution {
 public:
  Execution(Link& link, Job& job) : link_(link), job_(job), unsent_input_(job.options.input) {}

  /// Releases the job and sees it through. False if the frames ended, or were given up on, before the last.
  bool run();

  Ending ending;
  Result result;

 private:
  void release();
  void send_input(bool descriptor_ready);
  void accept(const wire::Frame& frame);
  void accept_output(Stream stream, std::string_view bytes);
  void watch_limits();
  void stop();
  [[nodiscard]] bool wants_input() const;

  Link& link_;
  Job& job_;
  process::Deadline released_;
  process::Deadline deadline_;
  process::Deadline give_up_ = process::Deadline::max();
  bool stopping_ = false;
  bool done_ = false;

  std::string_view unsent_input_;
  std::uint64_t input_in_flight_ = 0;
  bool input_ended_ = false;
  std::array<std::uint64_t, 2> output_sizes_{};
};

/// Throws the error that a failure frame stands for.
[[noreturn]] void throw_failure(const wire::Frame& frame);

}  // namespace husk::run
