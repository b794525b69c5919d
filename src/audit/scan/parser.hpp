// Has CPython parse files, inside the sandbox.
#pragma once

#include <husk/pool.hpp>

#include "audit/scan/sources.hpp"

namespace husk::audit {

/// Unwinds a scan whose token was cancelled.
struct Cancelled : std::exception {};

class Parser {
 public:
  explicit Parser(const ScanOptions& options);

  /// Counts a file in, and calls start() as soon as more of them would add no container.
  void expect(std::size_t bytes);

  /// Starts as many containers as the expected source can keep busy. What follows needs this first.
  void start();

  /// Gives each file a module or a refusal. Throws Error or Cancelled.
  void parse(const std::vector<Source*>& files);

  /// Removes the containers in the background, once nothing is left to parse.
  void begin_closing() { closing_ = std::async(std::launch::async, &Pool::close, pool_.get()); }

  void close() { closing_.valid() ? closing_.get() : pool_->close(); }

 private:
  Options options_;
  PoolOptions pool_options_;
  std::size_t most_containers_;
  std::size_t containers_ = 1;
  std::size_t expected_bytes_ = 0;
  std::unique_ptr<Pool> pool_;
  std::future<void> closing_;
};

}  // namespace husk::audit
