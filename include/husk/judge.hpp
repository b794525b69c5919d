// A program with what it has to do, and the verdict on it.
#pragma once

#include <husk/error.hpp>
#include <husk/options.hpp>
#include <husk/result.hpp>

#include <memory>
#include <set>

#pragma GCC visibility push(default)
namespace husk {

class Pool;

/// A job with more is refused.
inline constexpr std::size_t max_cases = 100'000;

/// How stdout is held against what was expected.
enum class Compare {
  lines,   ///< Ignoring line-end style, and white space at the end of each line and of the whole.
  tokens,  ///< The words between white space of any kind.
};

/// One run of a job's program: on an input, or with a call of one of its functions. What is expected stays
/// on the host.
struct Case {
  std::optional<std::string> id{};  ///< Unique in its job. The default is the case's position, from 1.

  std::optional<std::string> input{};
  std::vector<std::string> args{};  ///< After the job's.
  std::optional<std::string> expect_stdout{};

  std::optional<std::string> call{};       ///< As Job::call: "add", or "Solution.twoSum".
  std::optional<std::string> arguments{};  ///< JSON: an array, or an object of keyword arguments.
  std::optional<std::string> expect{};     ///< JSON: the return value.

  bool id_is_number = false;  ///< JSON has the id without quotes.

  bool operator==(const Case&) const = default;
};

struct BatchJob {
  std::optional<std::string> id{};  ///< Unique in its batch. The default is the job's position, from 1.
  std::string code{};
  std::optional<std::filesystem::path> script{};  ///< A file to run in place of `code`. It keeps its name.

  // As in Options. Each is laid over, or added to, what `each` has in BatchOptions or JudgeOptions.
  std::optional<std::string> input{};
  std::vector<std::string> args{};
  std::map<std::string, std::string> env{};
  std::map<std::string, std::string> files{};  ///< Contents by name.
  std::optional<Seconds> timeout{};
  std::optional<std::string> test{};  ///< Has to reach its end. Code that is written to cheat can fake that.

  std::optional<std::string> expect_stdout{};  ///< Compared on the host.

  /// In place of `input`, `test` and `expect_stdout`. They share a container, and each is a new process with
  /// wiped scratch space and the whole of each limit.
  std::vector<Case> cases{};
  std::optional<Compare> compare{};  ///< Lines, unless there is a tolerance.
  /// Numbers match within this absolute or relative error. Integers stay exact, and NaN matches nothing.
  std::optional<double> tolerance{};
  /// Python that decides in place of the comparison, in a container that no program has run in. It gets the
  /// files `input`, `expected` and `actual`, and exits with 0 to accept or 1 to reject. Any other end, and an
  /// uncaught exception, is an Error.
  std::optional<std::string> checker{};
  bool fail_fast = false;  ///< Run no case after one has failed.

  std::optional<Seconds> cpu_time{};
  /// A run whose Result::peak_memory is above this is out_of_memory. The container's limit is the hard cap.
  std::optional<Size> memory{};
  bool collect_files = false;  ///< The job fails if Result::lost_files(). Not with `cases`.

  bool id_is_number = false;  ///< JSON has the id without quotes.

  bool operator==(const BatchJob&) const = default;

  /// Throws invalid_input unless its cases and checks make sense.
  void check() const;
};

struct CaseResult {
  std::string id{};
  bool id_is_number = false;
  std::optional<bool> passed{};  ///< Empty for a case that wasn't run, as is all that follows.
  std::optional<Outcome> outcome{};
  std::string reason{};  ///< Why it didn't pass. It never quotes what was expected, unless a checker does.
  std::optional<Seconds> duration{};
  std::optional<Seconds> cpu_time{};
  std::optional<Size> peak_memory{};
};

struct Verdict {
  bool passed = false;
  std::string reason{};  ///< Why it didn't pass. With cases, it names the first that failed.
  /// With cases: that of the first that failed, or else of the last, with the times of all added up and the
  /// highest peak. Outcome::cancelled means that there is no verdict.
  Result result{};
  std::vector<CaseResult> cases{};  ///< One for each of the job's, in order.
};

struct JudgeOptions {
  /// What the job starts from. The containers are the pool's, whatever is said of them here.
  Options each{};
  /// Observe the job, and pass it only if its report is complete and has nothing in these categories.
  std::set<Category> fail_on{};
};

/// Runs jobs on a pool, which has to outlast it, and gives verdicts. Safe among threads.
///
/// Checkers run in containers of its own, which are like the pool's, no more in number, and started on need.
class Judge {
 public:
  explicit Judge(Pool& pool);
  Judge(const Judge&) = delete;
  Judge& operator=(const Judge&) = delete;
  /// Calls close(), and drops its error.
  ~Judge();

  /// Throws an Error where there can be no verdict: for a job that is wrong, for a checker that crashed, and
  /// for a sandbox that failed. `on_queued` is called once the job has its place in the pool's queue.
  Verdict run(BatchJob job, const JudgeOptions& options = {}, const std::function<void()>& on_queued = {});

  /// Ends running and later checkers as `cancelled`, and removes their containers. Throws cleanup_failed.
  void close();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace husk
#pragma GCC visibility pop
