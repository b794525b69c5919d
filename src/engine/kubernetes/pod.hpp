#pragma once

#include "engine/attached.hpp"
#include "engine/driver.hpp"
#include "engine/kubernetes/watch.hpp"

namespace husk::engine::kubernetes {

/// A pod that is created, watched until it runs, and then reached by `kubectl exec`. Each wait() takes it as
/// far as it can go.
class Pod final : public Attached {
 public:
  /// `take_turn` says whether a pod may be created now.
  Pod(const Client& client, std::shared_ptr<Watch> watch, ContainerOptions options, Launch launch,
      std::function<bool()> take_turn);
  ~Pod() override;

  [[nodiscard]] const std::string& name() const override { return name_; }
  std::size_t send(std::string_view bytes) override;
  bool wait(Interest interest, process::Deadline deadline, std::string& received) override;
  [[nodiscard]] bool ended() const override;
  [[nodiscard]] bool queued() const override { return stage_ == Stage::queued; }
  [[nodiscard]] std::map<std::string, std::string> facts() const override;
  [[nodiscard]] std::optional<Error> explain_delay() const override;
  Error explain_end(bool answered) override;
  void remove(Seconds patience) override;
  void abandon() override;
  [[nodiscard]] bool ran_out_of_memory() const override;

 private:
  enum class Stage { queued, creating, starting, attached };

  void advance(process::Deadline deadline);
  void take_answer(const process::Finished& answer);
  void await_start(process::Deadline deadline);
  void cut_stream();

  const Client& kubectl_;
  const std::shared_ptr<Watch> watch_;
  const ContainerOptions options_;
  const Launch launch_;
  const std::function<bool()> take_turn_;
  const std::string name_ = new_container_name();
  Stage stage_ = Stage::queued;
  const CancelToken stop_creation_;
  std::future<process::Finished> creation_;
  bool may_exist_ = false;
  std::string additions_;
  std::optional<process::Deadline> last_chance_;  ///< For a pod that no node can take.
  std::optional<Error> failure_;                  ///< Before it was attached.
};

}  // namespace husk::engine::kubernetes
