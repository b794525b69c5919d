#pragma once

#include "observe/kernel_source.hpp"
#include "observe/tally.hpp"

namespace husk::observe {

/// Builds a job's report from its frames. The two sources are kept apart until the end, so that nothing the
/// interpreter says can remove, change or crowd out what the kernel saw.
class Recorder {
 public:
  explicit Recorder(Homes homes = Homes(), bool watch_files = true);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() = default;

  /// Takes a `call` or `hints` frame.
  void accept(const wire::Frame& frame);

  /// `kernel_watched` is false where the runtime has no user notification; `saw_end` if the exit frame came.
  Report finish(bool kernel_watched, bool saw_end);

 private:
  void accept_hint(std::string_view line);

  Homes homes_;
  bool watch_files_;
  std::uint64_t order_ = 0;
  Tally kernel_;
  Tally python_;
  KernelSource source_;
  std::string partial_hint_;
  std::set<std::string> reasons_;
};

}  // namespace husk::observe
