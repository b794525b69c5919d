#pragma once

#include <husk/error.hpp>

#include <memory>
#include <string>
#include <vector>

#include "engine/docker/hardening.hpp"
#include "process/child.hpp"

namespace husk::engine {

/// A container, and the `docker run` client whose stdin and stdout lead to its first process. That process
/// must exit with 0 when its stdin ends.
class Container {
 public:
  Container(Spec spec, const std::vector<Guard>& guards, const std::vector<std::string>& python_args);
  Container(const Container&) = delete;
  Container& operator=(const Container&) = delete;
  /// Removes it if nobody has. Only remove() can report a failure.
  ~Container();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] process::Child& client() { return *client_; }

  /// Reads what is ready on the client's stderr, for explain_end().
  void read_complaints();

  /// Why the stream ended, where the supervisor didn't say. `answered` is whether it had ever spoken.
  Error explain_end(bool answered);

  /// What `docker inspect --format` prints.
  [[nodiscard]] std::string inspect(std::string_view format, process::Deadline deadline) const;

  /// Ends the container's stdin, gives it `patience` to go, and then removes it by force. Throws
  /// cleanup_failed.
  void remove(Seconds patience);

  /// After remove(): whether the engine saw the kernel kill for lack of memory here.
  [[nodiscard]] bool ran_out_of_memory() const;

 private:
  bool await_client(Seconds patience);

  Spec spec_;
  std::string name_;
  std::unique_ptr<process::Child> client_;
  std::string complaints_;
  bool removed_ = false;
};

}  // namespace husk::engine
