// Stdin for a job that is running. It comes in requests of their own, since proxies and most clients can't
// send a body and read its answer at once.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "process/descriptor.hpp"
#include "serve/http/server.hpp"

namespace husk::serve {

class Feeds {
 public:
  /// One job's stdin, which can be fed for as long as this exists.
  class Feed {
   public:
    explicit Feed(Feeds& feeds);
    Feed(const Feed&) = delete;
    Feed& operator=(const Feed&) = delete;
    ~Feed();

    [[nodiscard]] const std::string& id() const { return id_; }
    [[nodiscard]] int descriptor() const { return read_end_.get(); }

   private:
    Feeds& feeds_;
    std::string id_;
    process::Descriptor read_end_;
  };

  /// Waits until the body is on its way to the job.
  http::Response write(const std::string& id, http::Exchange& exchange);
  /// Gives the job end-of-file.
  http::Response end(const std::string& id);

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<process::Descriptor>> write_ends_;
};

}  // namespace husk::serve
