#pragma once

#include <memory>

#include "engine/container.hpp"
#include "process/child.hpp"

namespace husk::engine {

/// A container whose stream is the stdin and stdout of an engine's command-line client.
class Attached : public Container {
 public:
  std::size_t send(std::string_view bytes) override;
  bool wait(Interest interest, process::Deadline deadline, std::string& received) override;
  void abandon() override;
  [[nodiscard]] bool ended() const override { return !client_->out; }

 protected:
  explicit Attached(std::unique_ptr<process::Child> client) : client_(std::move(client)) {}

  void attach(std::unique_ptr<process::Child> client) {
    client_ = std::move(client);
    complaints_.clear();
  }

  /// Ends the stream, and returns whether the client ended within the time.
  bool await_client(Seconds patience);

  [[nodiscard]] process::Child& client() const { return *client_; }
  /// The end of the client's stderr.
  [[nodiscard]] const std::string& complaints() const { return complaints_; }

 private:
  void read_complaints();

  std::unique_ptr<process::Child> client_;
  std::string complaints_;
};

}  // namespace husk::engine
