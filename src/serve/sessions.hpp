#pragma once

#include <husk/pool.hpp>

#include <condition_variable>
#include <deque>
#include <thread>

#include "serve/log.hpp"
#include "serve/server.hpp"

namespace husk::serve {

/// The routes beneath /v1/sessions. Each blocks until it is done. Safe among threads.
class Sessions {
 public:
  Sessions(Pool& pool, const ServerOptions& options, Log& log);
  Sessions(const Sessions&) = delete;
  Sessions& operator=(const Sessions&) = delete;
  ~Sessions();

  http::Response open(http::Exchange& exchange);
  http::Response run(const std::string& id, http::Exchange& exchange);
  http::Response write_file(const std::string& id, const std::string& name, http::Exchange& exchange);
  http::Response read_file(const std::string& id, const std::string& name);
  http::Response list_files(const std::string& id);
  http::Response close(const std::string& id);

  /// Throws the first cleanup_failed, once all are closed.
  void close_all();

  [[nodiscard]] std::size_t count() const;

 private:
  using SessionPtr = std::shared_ptr<Session>;

  [[nodiscard]] SessionPtr find(const std::string& id) const;
  void retire_ended();
  void retire(const std::string& id, Session& session);

  Pool& pool_;
  const ServerOptions& options_;
  Log& log_;
  mutable std::mutex mutex_;
  std::map<std::string, SessionPtr> live_;           ///< Null for one that is starting.
  std::deque<std::pair<std::string, Error>> ended_;  ///< The latest, and why.
  bool stopping_ = false;
  std::condition_variable stopped_;
  std::thread retirer_;
};

}  // namespace husk::serve
