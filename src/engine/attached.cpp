#include "engine/attached.hpp"

#include <array>

namespace husk::engine {

std::size_t Attached::send(std::string_view bytes) {
  // A client that has gone shows as the end of its output, after whatever it still had to say.
  return process::send_some(client_->in.get(), bytes).value_or(bytes.size());
}

bool Attached::wait(Interest interest, process::Deadline deadline, std::string& received) {
  // What a dead client has left is little, and its end mustn't be taken for a slow script.
  const bool deserted = client_->deserted();
  std::array watched{pollfd{interest.sending ? client_->in.get() : -1, POLLOUT, 0},
                     pollfd{interest.receiving || deserted ? client_->out.get() : -1, POLLIN, 0},
                     pollfd{client_->err.get(), POLLIN, 0}, pollfd{interest.also, POLLIN, 0}};
  process::wait_for(watched, deadline);
  if (watched[1].revents != 0 ? !process::read_some(client_->out.get(), received) : deserted)
    client_->out.close();
  if (watched[2].revents != 0) read_complaints();
  return watched[3].revents != 0;
}

void Attached::abandon() {
  client_->close_input();
  client_->out.close();
}

void Attached::read_complaints() {
  constexpr std::size_t kept = 8192;
  if (!process::read_some(client_->err.get(), complaints_)) client_->err.close();
  complaints_.erase(0, complaints_.size() - std::min(complaints_.size(), kept));
}

bool Attached::await_client(Seconds patience) {
  const process::Deadline deadline = process::after(patience);
  client_->close_input();
  // The engine can't end a container while its output is backed up, so that is read and dropped.
  while ((client_->out || client_->err) && !process::passed(deadline)) {
    std::array watched{pollfd{client_->out.get(), POLLIN, 0}, pollfd{client_->err.get(), POLLIN, 0}};
    const bool deserted = client_->deserted();
    process::wait_for(watched, process::next_check(deadline));
    if (deserted && watched[0].revents == 0 && watched[1].revents == 0) break;
    std::string dropped;
    if (watched[0].revents != 0 && !process::read_some(client_->out.get(), dropped)) client_->out.close();
    if (watched[1].revents != 0) read_complaints();
  }
  return client_->wait(deadline);
}

}  // namespace husk::engine
