#include "run/link.hpp"

#include <array>

namespace husk::run {

bool Link::pump(process::Deadline deadline, int also, bool reading) {
  process::Child& client = container_.client();
  if (!outbox_.empty()) {
    write();
    // The caller may have more to send now.
    if (outbox_.empty()) deadline = process::Clock::now();
  }
  // What a dead client has left is little, and its end mustn't be taken for a slow script.
  const bool deserted = client.deserted();
  reading = reading || deserted;
  std::array watched{pollfd{outbox_.empty() ? -1 : client.in.get(), POLLOUT, 0},
                     pollfd{reading ? client.out.get() : -1, POLLIN, 0}, pollfd{client.err.get(), POLLIN, 0},
                     pollfd{also, POLLIN, 0}};
  process::wait_for(watched, deadline);
  if (watched[1].revents != 0) {
    std::string bytes;
    if (!process::read_some(client.out.get(), bytes)) client.out.close();
    decoder_.feed(bytes);
  } else if (deserted) {
    client.out.close();
  }
  if (watched[2].revents != 0) container_.read_complaints();
  return watched[3].revents != 0;
}

void Link::write() {
  // A client that has gone shows as the end of its output, after whatever it still had to say.
  outbox_.erase(0, process::send_some(container_.client().in.get(), outbox_).value_or(outbox_.size()));
}

}  // namespace husk::run
