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

class Spool;

struct Source {
  std::function<std::unique_ptr<Cursor>()> start_pass{};
  std::shared_ptr<Spool> stream{};  ///< The jobs are still coming from this, and there can be only one pass.

  /// Starts a pass. A batch makes several, so that it needn't hold the jobs.
  std::unique_ptr<Cursor> operator()() const { return start_pass(); }
};

Source made_jobs(std::size_t count, std::function<BatchJob(std::size_t)> job_at);

/// Throws invalid_input for a file that can't be JSON Lines at all, or has no job. For a stream, that comes
/// with its first step. Unless `may_stream`, a pipe is read to its end first.
Source jobs_file(const std::filesystem::path& path, const CancelToken& cancel, bool may_stream = false);

}  // namespace husk::batch
