#pragma once

#include <husk/container.hpp>

#include "engine/attached.hpp"
#include "engine/docker/dialect.hpp"

namespace husk::engine::docker {

/// A container of `docker run --rm --interactive`.
class RunningContainer final : public Attached {
 public:
  RunningContainer(ContainerOptions options, std::string name, Words run_args);
  ~RunningContainer() override;

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] std::map<std::string, std::string> facts() const override;
  Error explain_end(bool answered) override;
  void remove(Seconds patience) override;
  [[nodiscard]] bool ran_out_of_memory() const override;

 private:
  ContainerOptions options_;
  std::string name_;
  bool removed_ = false;
};

}  // namespace husk::engine::docker
