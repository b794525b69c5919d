// One run of a script, in two parts: data that may come from a stranger, and the caller's own handles.
#pragma once

#include <husk/cancel.hpp>
#include <husk/units.hpp>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace husk {

/// Larger code is refused.
inline constexpr Size max_source_size = MiB(16);

/// A script, what it is given, and what is wanted back. It can name no host path and no descriptor.
struct Job {
  struct File {
    std::string name{};  ///< It may have folders in it, as in "data/in.csv". "data/" is an empty folder.
    std::string content{};
  };

  std::string code{};
  std::string name = "main.py";  ///< The script's file name in the working directory.
  /// Asserts, test functions or unittest cases, run after the script and in its namespace. The script's
  /// `__main__` block is then left out. See Result::test_finished.
  std::optional<std::string> test{};
  /// In place of a test: a function of the script's to call, such as "add", or "Solution.twoSum", which makes
  /// an instance. `input` is then its arguments, as a JSON array or object, and Result::out its return value
  /// as JSON, which counts only with Result::test_finished. What the script prints goes to Result::err.
  std::optional<std::string> call{};

  std::string input{};  ///< The script's stdin.
  std::vector<std::string> args{};
  std::map<std::string, std::string> env{};  ///< None of the caller's own variables go in.
  std::vector<File> files{};                 ///< For the working directory.

  /// Wall time from the script's release. Starting the container isn't counted.
  Seconds timeout = std::chrono::seconds(10);
  /// Time that the script spends waiting for the host isn't counted either, as in a batch. One that is kept
  /// waiting for ten times its limit, and at least 30 s, ends with sandbox_failed.
  bool fair_timeout = false;

  /// For all its processes together. At that, it is stopped as at the time limit.
  std::optional<Seconds> cpu_time{};

  Size max_output = MiB(8);   ///< For each stream. A script that writes more is stopped.
  bool merge_output = false;  ///< Its stderr goes into its stdout, in order, as with 2>&1.

  /// Report what the script tries, in Result::report.
  bool observe = false;
  /// False spares an observed script the cost of having its calls on files watched. The report says so.
  bool watch_files = true;

  bool collect_files = false;  ///< Return the files that the script made or changed in Result::files.
  int max_files = 1000;
  std::optional<Size> max_files_size{};  ///< For all files together: tmp_size.

  /// A job that runs a file, which keeps its name. Throws invalid_input if it can't be read.
  static Job from_file(const std::filesystem::path& script);

  /// Throws invalid_input unless the job can be run.
  void check() const;
};

/// What ties a run to its caller's process and machine.
struct Handles {
  struct Path {
    std::filesystem::path path{};
    std::string name{};  ///< Its own unless given. "." unpacks a folder in place.
  };

  std::optional<int> input_fd{};  ///< A descriptor to stream to stdin after Job::input. It isn't closed.
  std::vector<Path> paths{};      ///< Files and folders to copy into the working directory.

  /// Called on the calling thread, with output as it comes. Blocking here doesn't delay the kill. Throwing
  /// ends the run, and the exception is rethrown.
  std::function<void(std::string_view)> on_out{};
  std::function<void(std::string_view)> on_err{};
  bool keep_output = true;  ///< False leaves Result::out and Result::err empty.

  std::optional<std::filesystem::path> out_dir{};  ///< Write the returned files beneath this folder.
  bool overwrite = false;                          ///< Replace files that are in out_dir already.

  /// Ends the run with Outcome::cancelled.
  CancelToken cancel{};
};

}  // namespace husk
#pragma GCC visibility pop
