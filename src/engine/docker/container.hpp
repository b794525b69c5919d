#pragma once

#include <husk/container.hpp>

#include "engine/attached.hpp"
#include "engine/docker/dialect.hpp"

namespace husk::engine::docker {

/// A container of `docker run --rm --interactive`.
class RunningContainer final : public Attached {
 public:
  /// `run_args` follow `run --name NAME`.
  RunningContainer(ContainerOptions options, std::string name, Words run_args);
  ~RunningContainer() override;

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] std::map<std::string, std::string> facts() const override;
  bool start_over_with(std::string_view guard) override;
  Error explain_end(bool answered) override;
  void remove(Seconds patience) override;
  [[nodiscard]] bool saw_oom_kill(bool suspected) const override;
  [[nodiscard]] bool ran_out_of_memory() const override;

 private:
  ContainerOptions options_;
  std::string name_;
  Words run_args_;
  bool removed_ = false;
};

}  // namespace husk::engine::docker
