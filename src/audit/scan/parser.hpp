// Has CPython parse files, inside the sandbox.
#pragma once

#include <husk/pool.hpp>

#include "audit/scan/sources.hpp"

namespace husk::audit {

/// Unwinds a scan whose token was cancelled.
struct Cancelled : std::exception {};

class Parser {
 public:
  /// Starts as many containers as so much source can keep busy.
  Parser(const ScanOptions& options, std::size_t total_bytes);

  /// Gives each file a module or a refusal. Throws Error or Cancelled.
  void parse(const std::vector<Source*>& files);

  /// Removes the containers in the background, once nothing is left to parse.
  void begin_closing() { closing_ = std::async(std::launch::async, &Pool::close, &pool_); }

  void close() { closing_.valid() ? closing_.get() : pool_.close(); }

 private:
  Options options_;
  std::size_t containers_;
  Pool pool_;
  std::future<void> closing_;
};

}  // namespace husk::audit
