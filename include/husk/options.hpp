#pragma once

#include <husk/cancel.hpp>
#include <husk/engine.hpp>
#include <husk/files.hpp>
#include <husk/units.hpp>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace husk {

/// Larger code is refused.
inline constexpr Size max_source_size = MiB(16);

/// Nothing here can give a script a network, a mount or a privilege.
struct Options {
  /// Wall time from the script's release. Starting the container isn't counted.
  Seconds timeout = std::chrono::seconds(10);

  // The container. What is left empty has its default, or the pool's value in a Pool.

  std::optional<Size> memory{};    ///< 256 MiB, with no swap. Includes /tmp and the supervisor.
  std::optional<double> cpus{};    ///< 1.
  std::optional<int> pids{};       ///< 64 processes and threads. Includes the supervisor.
  std::optional<Size> tmp_size{};  ///< A quarter of the memory. Holds the working directory and HOME.
  std::string image{};             ///< default_image. It is never pulled: see build_image().
  std::optional<Engine> engine{};  ///< Docker.
  std::string runtime{};           ///< The engine's default. "runsc" is gVisor.

  // What goes in.

  std::string input{};            ///< The script's stdin.
  std::optional<int> input_fd{};  ///< A descriptor to stream to stdin after `input`. It isn't closed.
  std::vector<std::string> args{};
  std::map<std::string, std::string> env{};  ///< None of the caller's own variables go in.
  std::vector<InputFile> files{};
  /// Asserts, test functions or unittest cases, run after the script and in its namespace. The script's
  /// `__main__` block is then left out. See Result::test_finished.
  std::optional<std::string> test{};

  // What comes out.

  Size max_output = MiB(8);  ///< For each stream. A script that writes more is stopped.
  /// Called on the calling thread, with output as it comes. Blocking here doesn't delay the kill. Throwing
  /// ends the run, and the exception is rethrown.
  std::function<void(std::string_view)> on_out{};
  std::function<void(std::string_view)> on_err{};
  bool keep_output = true;  ///< False leaves Result::out and Result::err empty.

  /// Report what the script tries, in Result::report.
  bool observe = false;
  /// False spares an observed script the cost of having its calls on files watched. The report says so.
  bool watch_files = true;

  bool collect_files = false;  ///< Return the files that the script made or changed in Result::files.
  std::optional<std::filesystem::path> out_dir{};  ///< Write them beneath this folder instead.
  bool overwrite = false;                          ///< Replace files that are in out_dir already.
  int max_files = 1000;
  std::optional<Size> max_files_size{};  ///< For all files together: tmp_size.

  /// Ends the run with Outcome::cancelled.
  CancelToken cancel{};

  /// How long the engine may take to have the container ready, and to stall while files go in or out.
  Seconds start_timeout = std::chrono::seconds(30);
};

}  // namespace husk
