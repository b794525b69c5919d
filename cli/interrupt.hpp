#pragma once

#include <husk/cancel.hpp>

namespace husk::cli {

/// From this call on, Ctrl-C, SIGTERM and SIGHUP cancel the returned token, so that the work can clean up.
/// A second signal, or 12 s without an end, exits at once.
CancelToken cancel_on_interrupt();

/// 128 plus the signal that cancelled the token, or 0 if none has.
int interrupted_exit_code();

}  // namespace husk::cli
