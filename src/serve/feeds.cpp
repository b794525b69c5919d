#include "serve/feeds.hpp"

#include <array>

#include "serve/secrets.hpp"

namespace husk::serve {
namespace {

[[noreturn]] void refuse_feed() {
  throw http::Refusal(404, "no job is reading this stdin");
}

}  // namespace

Feeds::Feed::Feed(Feeds& feeds) : feeds_(feeds), id_(new_id()) {
  process::Connection ends = process::connect_pair();
  read_end_ = std::move(ends.theirs);
  const std::scoped_lock lock(feeds.mutex_);
  feeds.write_ends_[id_] = std::make_shared<process::Descriptor>(std::move(ends.ours));
}

Feeds::Feed::~Feed() {
  const std::scoped_lock lock(feeds_.mutex_);
  feeds_.write_ends_.erase(id_);
}

http::Response Feeds::write(const std::string& id, http::Exchange& exchange) {
  std::unique_lock lock(mutex_);
  if (!write_ends_.contains(id)) refuse_feed();
  const auto end = write_ends_.at(id);
  lock.unlock();
  for (std::string_view rest = exchange.body; !rest.empty();) {
    if (exchange.cancel.cancelled())
      throw http::Refusal(503, "the server stopped before the job had read this");
    std::array watched{pollfd{end->get(), POLLOUT, 0}};
    process::wait_for(watched, process::next_check(process::Deadline::max()));
    const auto count = process::send_some(end->get(), rest);
    if (!count) refuse_feed();
    rest.remove_prefix(*count);
  }
  return {204};
}

http::Response Feeds::end(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  if (write_ends_.erase(id) == 0) refuse_feed();
  return {204};
}

}  // namespace husk::serve
