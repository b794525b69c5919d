// The system calls that the supervisor is told of while a script is observed.
#pragma once

#include "seccomp/filter.hpp"
#include "wire/frame.hpp"

namespace husk::observe {

/// How the supervisor reads a call, and how the host judges it.
enum class Kind : char {
  denied = 'D',  ///< On the deny list.
  hiding = 'H',  ///< Would blind the observer, and is denied only while observing.
  open = 'o',
  read = 'r',
  write = 'w',
  exec = 'x',
  address = 'a',
  code = 'c',
  identity = 'i',
  signal = 's',
};

struct Call {
  seccomp::Rule rule;
  Kind kind;
  /// A letter for each argument. d: the folder that the next path starts from; p: a path; l: one whose last
  /// link isn't followed; F: an open file; f: open's flags; h: a struct open_how; v: argv; b: a buffer and
  /// its length; a: an address and its length; m: a struct msghdr; M: several, and their count; u: a user or
  /// group.
  std::string_view arguments{};
};

/// The deny list and the watched calls. None is both, so the supervisor's answer follows from the call's
/// number.
const std::vector<Call>& calls();

/// The filter's rules while observing.
std::vector<seccomp::Rule> rules();

/// Tells the supervisor of the calls, and of the paths that are worth a frame.
void describe_calls(wire::Fields& prepare, std::string_view machine);

bool is_sensitive(std::string_view path);

}  // namespace husk::observe
