#include "session/conversation.hpp"

#include "run/failure.hpp"
#include "session/limits.hpp"

namespace husk::session {

using wire::Type;

Conversation::Conversation(run::Sandbox& sandbox, const run::Preparation& preparation, Seconds stall_timeout,
                           Watch watch)
    : sandbox_(sandbox),
      link_(sandbox.link()),
      preparation_(preparation),
      stall_timeout_(stall_timeout),
      watch_(std::move(watch)) {
  take_report(true);
}

void Conversation::send_bytes(Type type, std::string_view bytes) {
  constexpr std::size_t piece = KiB(64).bytes;
  for (std::size_t offset = 0; offset < bytes.size(); offset += piece) {
    link_.send(type, bytes.substr(offset, piece));
    process::Patience patience(stall_timeout_);
    while (link_.backlog() > 2 * piece) {
      if (take(patience)) wire::reject("a frame out of order");
      wait(patience);
    }
  }
}

std::optional<wire::Frame> Conversation::take(process::Patience& patience) {
  while (auto frame = link_.next()) {
    if (frame->type == Type::failure) throw run::Failure(*frame);
    if (frame->type == Type::restarting) {
      patience.extend(stall_timeout_);
    } else if (recorder_ && (frame->type == Type::call || frame->type == Type::hints)) {
      recorder_->accept(*frame);
    } else {
      return frame;
    }
  }
  return std::nullopt;
}

void Conversation::wait(process::Patience& patience) {
  watch_();
  if (link_.ended() || patience.spent()) throw Silence();
  link_.pump(process::next_check(patience.end()));
}

wire::Fields Conversation::receive(Type type, std::uint64_t most,
                                   const std::function<void(std::string_view)>& use) {
  process::Patience patience(stall_timeout_);
  while (true) {
    const auto frame = take(patience);
    if (!frame) {
      wait(patience);
      continue;
    }
    if (frame->type == Type::done) return wire::Fields(frame->payload);
    if (frame->type != type || frame->payload.empty()) wire::reject("a frame out of order");
    if (frame->payload.size() > most) wire::reject("more than was asked for");
    most -= frame->payload.size();
    use(frame->payload);
    patience.extend(process::time_to_move(frame->payload.size()));
  }
}

std::pair<Listing, wire::Fields> Conversation::receive_listing() {
  std::string bytes;
  wire::Fields done =
      receive(Type::listing, 2 * max_listing.bytes, [&](std::string_view piece) { bytes += piece; });
  return {Listing::parse(bytes), std::move(done)};
}

std::optional<Report> Conversation::take_report(bool saw_end) {
  std::optional<Report> report;
  if (recorder_) report = recorder_->finish(sandbox_.can_notify(), saw_end);
  if (preparation_.observe) recorder_.emplace(observe::Homes(preparation_.env), preparation_.watch_files);
  return report;
}

}  // namespace husk::session
