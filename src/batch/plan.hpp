// Which jobs a batch has to run.
#pragma once

#include "batch/identity.hpp"
#include "batch/record.hpp"

namespace husk::batch {

struct Plan {
  std::size_t total = 0;  ///< Of this shard.
  int containers = 0;     ///< No more than there are jobs to run.
  bool streamed = false;  ///< The jobs are still to come, so the total isn't known.

  // What the results file has already.
  std::size_t kept = 0;
  std::size_t lines = 0;  ///< Up to the last kept one, which ends at `kept_end`.
  std::uint64_t kept_end = 0;
};

/// Counts the jobs, and throws invalid_input unless the results in `earlier`, if given, are theirs.
/// Gives nothing if the batch is cancelled meanwhile.
std::optional<Plan> make_plan(const Source& source, const BatchOptions& options, const File* earlier);

struct Task : Entry {
  std::optional<StoredRecord> earlier{};

  [[nodiscard]] bool kept() const { return earlier && earlier->kept; }
};

/// Hands out the shard's jobs in order. It reads those of other shards too, to find repeated ids.
class Feed {
 public:
  Feed(const Source& source, const Plan& plan, Shard shard, const File* earlier);

  /// Nothing at the end. It waits for the jobs of a stream. Throws invalid_input if a file's have become
  /// fewer.
  std::optional<Task> next();

  // These two are for any thread.

  /// Ends a stream, and with it the wait for its next job.
  void stop() const;
  [[nodiscard]] std::size_t handed_out() const { return handed_out_; }

 private:
  std::unique_ptr<Cursor> cursor_;
  std::shared_ptr<Spool> stream_;
  Shard shard_;
  std::size_t jobs_left_;
  std::atomic<std::size_t> handed_out_ = 0;
  std::size_t index_ = 0;
  SeenIds seen_;
  std::optional<RecordReader> records_;
  std::size_t records_left_;
};

}  // namespace husk::batch
