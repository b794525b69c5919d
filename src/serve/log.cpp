#include "serve/log.hpp"

#include <unistd.h>

#include "process/descriptor.hpp"
#include "text/printable.hpp"

namespace husk::serve {

void Log::write(std::string_view line) {
  pollfd room{STDERR_FILENO, POLLOUT, 0};
  const bool stalled = poll(&room, 1, stalled_ ? 0 : 1000) <= 0;
  stalled_ = stalled;
  if (stalled || !process::write_all(STDERR_FILENO, std::string(line) + "\n")) ++dropped_;
}

void Log::say(std::string_view message) {
  write("husk: " + text::printable(message));
}

}  // namespace husk::serve
