// A job from its release to its last frame.
//
// At the time limit, at the output limit or on cancellation, the host asks the supervisor to stop the script,
// since that keeps the figures, the OOM count and the files. It doesn't rely on an answer: after a short
// grace this returns, and the container is removed by force.
#pragma once

#include <array>

#include "process/patience.hpp"
#include "run/ending.hpp"
#include "run/link.hpp"
#include "run/task.hpp"

namespace husk::run {

class Execution {
 public:
  Execution(Link& link, Task& task, bool stdin_sent)
      : link_(link), task_(task), unsent_input_(task.job.input), input_ended_(stdin_sent) {}

  /// Releases the job and sees it through. False if the frames ended, or were given up on, before the last.
  bool run(const ContainerOptions& container);

  Ending ending;
  Result result;

 private:
  void release(double cpus);
  void send_input(bool descriptor_ready);
  void accept(const wire::Frame& frame);
  void accept_output(Stream stream, std::string_view bytes);
  void watch_limits();
  void stop();
  [[nodiscard]] bool wants_input() const;

  Link& link_;
  Task& task_;
  process::Deadline released_;
  process::Deadline deadline_;
  std::optional<process::Patience> fair_deadline_;  ///< Takes the place of the other.
  std::optional<process::Patience> give_up_;
  bool stopping_ = false;
  bool done_ = false;

  std::string_view unsent_input_;
  std::uint64_t input_window_ = 0;
  std::uint64_t input_in_flight_ = 0;
  bool input_ended_;
  std::array<std::uint64_t, 2> output_sizes_{};
};

}  // namespace husk::run
