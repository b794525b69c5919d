#pragma once

#include <husk/pool.hpp>

#include <future>
#include <list>
#include <mutex>

#include "mcp/out_files.hpp"
#include "mcp/server.hpp"

namespace husk::mcp {

/// Runs the tool's calls: each in a container of its own, or in the session that it names.
class Runner {
 public:
  Runner(Pool& pool, const ServerOptions& options) : pool_(pool), options_(options), out_(options.each) {}

  /// For one thread. The calls of a session run in the order in which they were admitted.
  Call admit(Arguments arguments);

  /// Once no call is running. Throws cleanup_failed.
  void close();

 private:
  struct Named {
    std::string name;
    std::shared_future<void> last_call{};
    std::optional<Session> session{};  ///< Set under the lock. Empty until it has started.
    files::OwnFiles own_files{};
    std::string state_lost{};   ///< In the last call,
    CancelToken last_cancel{};  ///< whose answer isn't heard if it was cancelled.
  };
  using NamedPtr = std::shared_ptr<Named>;

  /// Under the lock.
  NamedPtr find_or_add(const std::string& name);
  /// Throws unless a session of this name may be opened. Under the lock.
  void require_room(const std::string& name) const;
  static bool is_live(const Named& named);
  Ran run_alone(const BatchJob& job, const CancelToken& cancel);
  Ran run_in(Named& named, const BatchJob& job, const CancelToken& cancel);
  [[nodiscard]] Size max_collected() const;

  Pool& pool_;
  const ServerOptions& options_;
  OutFiles out_;
  std::mutex mutex_;
  std::list<NamedPtr> sessions_;  ///< An ended one stays until a call has been told so.
};

}  // namespace husk::mcp
