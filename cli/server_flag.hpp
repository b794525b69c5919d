#pragma once

#include <CLI/CLI.hpp>
#include <husk/options.hpp>
#include <husk/result.hpp>

namespace husk::cli {

/// `husk run --server`.
class ServerFlag {
 public:
  void add_to(CLI::App& command);

  [[nodiscard]] bool given() const { return !address_.empty(); }

  /// `options` gets the limits that were in force, which are the server's where no flag set them.
  Result run(const Job& script, Options& options) const;

 private:
  const CLI::App* command_ = nullptr;
  std::string address_;
};

}  // namespace husk::cli
