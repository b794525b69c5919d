// Where a batch's jobs come from.
#pragma once

#include <husk/batch.hpp>

#include <memory>

namespace husk::batch {

/// A job as it was read. `report` says which one it is, and has the error of one that can't be run.
struct Entry {
  BatchJob job{};
  JobResult report{};
  /// Why the job mustn't be run, though it could be read. A verdict that it has in the results file stands.
  std::optional<Error> objection{};
};

/// One pass over the jobs. Stepping is cheap, and reading is where a line is parsed.
class Cursor {
 public:
  virtual ~Cursor() = default;

  /// Goes to the next job, or at first to the first. False at the end.
  virtual bool step() = 0;
  [[nodiscard]] virtual Entry read() const = 0;
};

/// Starts a pass. A batch makes several, so that it needn't hold the jobs.
using Source = std::function<std::unique_ptr<Cursor>()>;

Source made_jobs(std::size_t count, std::function<BatchJob(std::size_t)> job_at);

/// Throws invalid_input for a file that can't be JSON Lines at all, or has no job.
Source jobs_file(const std::filesystem::path& path, const CancelToken& cancel);

}  // namespace husk::batch
