#pragma once

#include <atomic>

#include "engine/driver.hpp"

namespace husk::test {

/// An engine in memory, whose supervisors run no code. A job prints its container's name, unless its first
/// argument is "wait" (until it is stopped), "crash", "break" (the stream) or "stall" (after its exit).
class FakeEngine : public engine::Driver {
 public:
  mutable std::atomic<int> starts_to_fail = 0;
  std::atomic<ErrorKind> start_error = ErrorKind::sandbox_failed;
  std::atomic<bool> removes = true;

  mutable std::atomic<int> starts = 0;
  mutable std::atomic<int> existing = 0;

  [[nodiscard]] engine::Traits traits(const ContainerOptions&) const override { return {}; }
  [[nodiscard]] std::unique_ptr<engine::Container> start(const ContainerOptions&,
                                                         const engine::Launch&) const override;
  void remove(const std::string& name) const override;
  void sweep() const override {}
  [[nodiscard]] std::vector<std::string> members(const std::string&) const override { return {}; }
  [[nodiscard]] std::optional<engine::Record> record_of(const std::string&) const override { return {}; }
};

}  // namespace husk::test
