// The system calls that the supervisor is told of while a script is observed.
#pragma once

#include "seccomp/filter.hpp"

namespace husk::seccomp {

/// How the supervisor reads a call, and how the host judges it.
enum class Kind {
  denied,  ///< On the deny list.
  hiding,  ///< Would blind the observer, and is denied only while observing.
  open,
  probe,
  write,
  symlink,  ///< A write, after which a path's text no longer says where it leads.
  chdir,    ///< Never reported. Until the first, the supervisor knows where relative paths start.
  exec,
  network,
  code,
  identity,
  signal,
  handler,  ///< Never reported. From here on a signal could make the caller's watched calls fail.
};

enum class Argument {
  unread,
  folder,  ///< The descriptor that the next path starts from.
  path,
  unfollowed_path,  ///< If its last part is a link, the link itself is meant.
  open_file,
  open_flags,
  open_how,
  argv,
  socket,
  buffer,    ///< Its length follows.
  address,   ///< Its length follows.
  message,   ///< A struct msghdr.
  messages,  ///< Their count follows.
  user,      ///< Or a group.
};

/// The enumerators' names, which the supervisor goes by.
std::string_view to_string(Kind kind);
std::string_view to_string(Argument argument);

struct Call {
  Rule rule;
  Kind kind;
  std::vector<Argument> arguments{};  ///< Up to the last that is read.
};

/// The watched calls, with or without those on files, and the deny list. None is both, so the supervisor's
/// answer follows from the call's number.
const std::vector<Call>& watched_calls(bool files = true);

/// The filter's rules while observing.
std::vector<Rule> watching_rules(bool files = true);

}  // namespace husk::seccomp
