#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/container.hpp"
#include "engine/traits.hpp"

namespace husk::engine {

/// How an engine is asked for one guard, such as by flags of `docker run`.
struct GuardRequest {
  std::string guard;
  std::vector<std::string> words;
};

struct Launch {
  std::vector<std::string> python_args{};  ///< For `python3`, the container's first process.
  std::string group{};                     ///< Marks the container for Driver::members(). Empty for none.
  std::function<void(std::vector<GuardRequest>&)> edit_requests{};  ///< For Docker's controls.
  Seconds life{};  ///< With Traits::in_cluster, the engine ends it after so long.
};

/// The label that holds Launch::group.
inline constexpr std::string_view group_label = "husk.group";

/// What an engine has on record of a container.
struct Record {
  std::string state;  ///< "running" while it runs.
  std::string log;    ///< "none" where its output isn't kept.
};

/// An engine. Safe among threads.
class Driver {
 public:
  Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  virtual ~Driver() = default;

  [[nodiscard]] virtual Traits traits(const ContainerOptions& container) const = 0;

  /// Asks for a container with every guard, and doesn't wait for it.
  [[nodiscard]] virtual std::unique_ptr<Container> start(const ContainerOptions& container,
                                                         const Launch& launch) const = 0;

  /// Removes a container and sees that it is gone. Throws cleanup_failed, naming it.
  virtual void remove(const std::string& name) const = 0;

  /// Removes husk's containers that a killed caller left before they ran. A failure is left for the next
  /// time.
  virtual void sweep() const = 0;

  [[nodiscard]] virtual std::vector<std::string> members(const std::string& group) const = 0;

  /// By the container's host name. Empty if the engine has no such container.
  [[nodiscard]] virtual std::optional<Record> record_of(const std::string& host_name) const = 0;

  /// Tries each, and throws one cleanup_failed that names all that are left.
  void remove_all(const std::vector<std::string>& names) const;
};

const Driver& driver_for(const ContainerOptions& container);

/// A name that no other container has, starting with "husk-".
std::string new_container_name();

/// Throws invalid_input unless `name` has the form of an image reference, which no flag has.
void check_image_name(std::string_view name);

}  // namespace husk::engine
