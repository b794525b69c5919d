#pragma once

#include <husk/judge.hpp>

#pragma GCC visibility push(default)
namespace husk {

/// One job's end. It has either a result or an error, and is never a cancelled run.
struct JobResult {
  std::string id{};
  bool id_is_number = false;  ///< JSON has the id without quotes.
  std::size_t line = 0;       ///< In the jobs file, or the job's position, from 1.
  std::string digest{};       ///< Tells this job from others. Empty if the job couldn't be read.
  bool passed = false;
  std::string reason{};  ///< Why a job with a result didn't pass.
  std::optional<Result> result{};
  std::optional<Error> error{};

  /// The batch's options that can change a verdict, by the name of their flag. Empty for an error.
  std::map<std::string, std::string> settings{};

  std::vector<CaseResult> cases{};  ///< As in Verdict, which also says what `result` then is.
};

/// Writes a line of the results file, with no newline.
void write_json(std::ostream& stream, const JobResult& job);

/// Counts of the shard's jobs, with those that an earlier run finished.
struct BatchSummary {
  std::size_t total = 0;
  std::size_t passed = 0;
  std::size_t failed = 0;
  std::size_t errors = 0;   ///< Jobs with no verdict: they were malformed, or the engine failed.
  std::size_t resumed = 0;  ///< Verdicts that the results file had already.
  std::map<std::string, std::size_t> outcomes{};  ///< Of the passed and the failed, by the outcome's name.
  std::optional<Error> last_error{};
  bool cancelled = false;  ///< If that came before the jobs were counted, the total is 0.

  /// Above 0 at the end if the batch was cancelled, or gave up since no container would start.
  [[nodiscard]] std::size_t unfinished() const { return total - passed - failed - errors; }
  [[nodiscard]] bool all_passed() const { return !cancelled && passed == total; }
};

/// The jobs whose index, counted from 0, leaves `index` when divided by `count`.
struct Shard {
  std::size_t index = 0;
  std::size_t count = 1;
};

struct BatchOptions {
  /// The containers, and what every job starts from. Its `cancel` ends the batch.
  Options each{};

  int jobs = 2;                        ///< How many run at once.
  std::vector<std::string> preload{};  ///< As in PoolOptions.
  bool reuse_containers = false;       ///< As in PoolOptions: only for jobs that may know of each other.
  Shard shard{};

  /// Observe each job, and pass it only if its report is complete and has nothing in these categories.
  std::set<Category> fail_on{};

  std::optional<std::filesystem::path> results{};  ///< Written as the batch goes. Must be new, unless:
  /// Keep the verdicts in `results`, and run the other jobs. Refused if those had other limits or image.
  bool resume = false;
  std::optional<std::filesystem::path> junit{};  ///< Replaced, unless it is a file of another kind.

  Wording wording{};  ///< For the messages of the jobs' errors. Empty for the terms of C++.

  // Both run on the calling thread. Throwing ends the batch, and the exception is rethrown.

  /// Gets each job of this run, in input order.
  std::function<void(const JobResult&)> on_result{};
  /// Called after each job, and several times a second while none ends.
  std::function<void(const BatchSummary&)> on_progress{};
};

/// Runs jobs on a pool of its own. One job's trouble is in its JobResult. An Error is thrown for bad options,
/// for a file of the batch that can't be used, and for a container that couldn't be removed.
BatchSummary run_batch(const std::vector<BatchJob>& jobs, const BatchOptions& options = {});

/// The same for jobs that are made when needed, so that memory stays flat. `job_at` gets an index from 0. It
/// is called from one thread at a time, and has to give the same job if it is asked again.
BatchSummary run_batch(std::size_t count, const std::function<BatchJob(std::size_t)>& job_at,
                       const BatchOptions& options = {});

/// The same for a JSON Lines file. The jobs of a pipe, or of "-" for stdin, are run as they come, and
/// BatchSummary::total grows with them. To resume, a pipe is read to its end first.
BatchSummary run_batch_file(const std::filesystem::path& jobs, const BatchOptions& options = {});

}  // namespace husk
#pragma GCC visibility pop
