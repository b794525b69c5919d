#pragma once

#include <husk/files.hpp>
#include <husk/report.hpp>
#include <husk/units.hpp>

#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace husk {

/// How a run ended. It is never inferred from the exit code. Where several apply, the last listed wins.
enum class Outcome {
  exited,
  signaled,
  timed_out,
  output_limit,
  out_of_memory,  ///< The kernel killed one of the script's processes, perhaps not the main one.
  cancelled,
  not_started,  ///< Only in a batch: Python can't be given the job's code, arguments or variables.
};

/// The enumerator's name, as JSON has it.
std::string_view to_string(Outcome outcome);

/// What happened. A figure that couldn't be measured is empty.
struct Result {
  Outcome outcome = Outcome::cancelled;
  std::optional<int> exit_code{};  ///< Only with Outcome::exited.
  std::optional<int> signal{};     ///< Only with Outcome::signaled, in Linux's numbering.
  /// With Options::test: whether it reached its end and passed. Code that is written to cheat can fake this.
  std::optional<bool> test_finished{};
  std::string test_failure{};  ///< What the test found wrong, as one printable line. Empty if it didn't say.
  bool test_unrunnable = false;  ///< The image lacks what the test needs, so the script wasn't judged.

  std::string out{};  ///< Exact bytes, up to Options::max_output. They are the script's: don't trust them.
  std::string err{};

  Seconds duration{};                 ///< From the script's release to its end.
  std::optional<Seconds> cpu_time{};  ///< User and system time of the processes that were waited for.
  std::optional<Size> peak_memory{};  ///< The largest process's resident size.

  /// Of the duration, how long the host kept the script waiting for a CPU or for husk. Empty for a very short
  /// run, and under gVisor.
  std::optional<Seconds> starved{};
  bool out_of_cpu_time = false;  ///< It timed out by Job::cpu_time.
  bool thrashing = false;        ///< It timed out with its memory full, which slows a script to a crawl.

  std::vector<OutputFile> files{};
  std::vector<SkippedFile> skipped_files{};  ///< Made or changed, and not returned. At most 1,000 are listed,
  std::size_t unlisted_skipped_files = 0;    ///< and this many more aren't.
  std::vector<SkippedFile> left_out{};       ///< In a folder of Options::files, and not sent in.

  std::optional<Report> report{};  ///< With Options::observe.

  [[nodiscard]] bool timed_out() const { return outcome == Outcome::timed_out; }
  /// It spent over a quarter of its time waiting for the host.
  [[nodiscard]] bool was_starved() const { return starved > duration / 4; }
  [[nodiscard]] bool succeeded() const { return exit_code == 0; }
  /// Whether files that collect_files or out_dir asked for didn't arrive. Neither asks for links, FIFOs,
  /// version control, or files outside the working directory.
  [[nodiscard]] bool lost_files() const;
};

/// Writes the object that `husk run --json` prints, on one line with no newline.
void write_json(std::ostream& stream, const Result& result);

}  // namespace husk
#pragma GCC visibility pop
