// Runs a command to its end.
#pragma once

#include <husk/cancel.hpp>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "process/child.hpp"

namespace husk::process {

struct RunOptions {
  std::chrono::duration<double> timeout = std::chrono::seconds(30);
  /// Gives the next piece of stdin each time it is called, and an empty string at the end.
  std::function<std::string()> input{};
  /// Where set, `input` is called only while this is true, which lets stdin answer what comes on stdout.
  std::function<bool()> has_input{};
  /// Where set, takes stdout in place of Finished::out.
  std::function<void(std::string_view)> on_out{};
  /// Sees stderr as it comes.
  std::function<void(std::string_view)> on_err{};
  /// What Finished keeps of each stream. The rest is read and dropped.
  std::size_t keep = std::size_t{16} << 20U;
  CancelToken cancel{};
};

struct Finished {
  std::optional<int> status{};  ///< See Child::status().
  bool killed = false;          ///< It outlived the timeout, or was cancelled.
  std::string out{};
  std::string err{};

  /// Where the status was lost, only silence on stderr counts as success.
  [[nodiscard]] bool ok() const { return !killed && (status ? *status == 0 : err.empty()); }
};

/// Throws std::system_error if the program can't be started.
Finished run(const Command& command, const RunOptions& options = {});

/// Takes a started child to its end.
Finished finish(Child& child, const RunOptions& options = {});

/// A RunOptions::input that gives these bytes.
std::function<std::string()> input_of(std::string bytes);

}  // namespace husk::process
