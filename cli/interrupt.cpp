#include "interrupt.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>

namespace husk::cli {
namespace {

const CancelToken token;  // NOLINT(*-throwing-static-initialization): a handler can reach only globals
std::atomic<int> code_for_signal = 0;

void on_interrupt(int signal) {
  // Exiting is safe too: a supervisor ends its container when its stdin closes.
  if (code_for_signal != 0) _exit(code_for_signal);
  code_for_signal = 128 + signal;
  token.cancel();
  // The work can be stuck in a write to a reader that has stopped reading.
  std::signal(SIGALRM, on_interrupt);
  alarm(12);
}

}  // namespace

CancelToken cancel_on_interrupt() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;  // Under nohup.
    action = {};
    action.sa_handler = on_interrupt;
    sigaction(signal, &action, nullptr);
  }
  return token;
}

int interrupted_exit_code() {
  return code_for_signal;
}

}  // namespace husk::cli
