#include "seccomp/watched_calls.hpp"

#include <array>

namespace husk::seccomp {
namespace {

using Test = Condition::Test;

constexpr std::uint32_t prot_exec = 4, msg_nosignal = 0x4000, pr_set_dumpable = 4, pr_set_seccomp = 22;

std::vector<Call> watched() {
  using enum Argument;
  const Condition at_supervisor = is_supervisor(0);
  const Condition executable{2, Test::any_bit, {prot_exec}};
  return {
      {{"prctl", 157, 167, {{0, Test::one_of, {pr_set_dumpable, pr_set_seccomp}}}}, Kind::hiding},
      {{"seccomp", 317, 277}, Kind::hiding},

      {{"open", 2, -1}, Kind::open, {path, open_flags}},
      {{"openat", 257, 56}, Kind::open, {folder, path, open_flags}},
      {{"openat2", 437, 437}, Kind::open, {folder, path, open_how}},
      {{"stat", 4, -1}, Kind::probe, {path}},
      {{"lstat", 6, -1}, Kind::probe, {unfollowed_path}},
      {{"newfstatat", 262, 79}, Kind::probe, {folder, path}},
      {{"statx", 332, 291}, Kind::probe, {folder, path}},
      {{"access", 21, -1}, Kind::probe, {path}},
      {{"faccessat", 269, 48}, Kind::probe, {folder, path}},
      {{"faccessat2", 439, 439}, Kind::probe, {folder, path}},

      {{"creat", 85, -1}, Kind::write, {path}},
      {{"truncate", 76, 45}, Kind::write, {path}},
      {{"mkdir", 83, -1}, Kind::write, {unfollowed_path}},
      {{"mkdirat", 258, 34}, Kind::write, {folder, unfollowed_path}},
      {{"rmdir", 84, -1}, Kind::write, {unfollowed_path}},
      {{"unlink", 87, -1}, Kind::write, {unfollowed_path}},
      {{"unlinkat", 263, 35}, Kind::write, {folder, unfollowed_path}},
      {{"rename", 82, -1}, Kind::write, {unfollowed_path, unfollowed_path}},
      {{"renameat", 264, 38}, Kind::write, {folder, unfollowed_path, folder, unfollowed_path}},
      {{"renameat2", 316, 276}, Kind::write, {folder, unfollowed_path, folder, unfollowed_path}},
      {{"link", 86, -1}, Kind::write, {unfollowed_path, unfollowed_path}},
      {{"linkat", 265, 37}, Kind::write, {folder, unfollowed_path, folder, unfollowed_path}},
      {{"symlink", 88, -1}, Kind::symlink, {unread, unfollowed_path}},
      {{"symlinkat", 266, 36}, Kind::symlink, {unread, folder, unfollowed_path}},
      {{"chmod", 90, -1}, Kind::write, {path}},
      {{"fchmod", 91, 52}, Kind::write, {open_file}},
      {{"fchmodat", 268, 53}, Kind::write, {folder, path}},
      {{"chown", 92, -1}, Kind::write, {path, user, user}},
      {{"lchown", 94, -1}, Kind::write, {unfollowed_path, user, user}},
      {{"fchown", 93, 55}, Kind::write, {open_file, user, user}},
      {{"fchownat", 260, 54}, Kind::write, {folder, path, user, user}},
      {{"utime", 132, -1}, Kind::write, {path}},
      {{"utimes", 235, -1}, Kind::write, {path}},
      {{"futimesat", 261, -1}, Kind::write, {folder, path}},
      {{"utimensat", 280, 88}, Kind::write, {folder, path}},
      {{"setxattr", 188, 5}, Kind::write, {path}},
      {{"lsetxattr", 189, 6}, Kind::write, {unfollowed_path}},
      {{"fsetxattr", 190, 7}, Kind::write, {open_file}},
      {{"removexattr", 197, 14}, Kind::write, {path}},
      {{"lremovexattr", 198, 15}, Kind::write, {unfollowed_path}},
      {{"fremovexattr", 199, 16}, Kind::write, {open_file}},
      {{"chdir", 80, 49}, Kind::chdir},
      {{"fchdir", 81, 50}, Kind::chdir},

      {{"execve", 59, 221}, Kind::exec, {path, argv}},
      {{"execveat", 322, 281}, Kind::exec, {folder, path, argv}},

      {{"connect", 42, 203}, Kind::network, {unread, address}},
      {{"bind", 49, 200}, Kind::network, {socket, address}},
      {{"listen", 50, 201}, Kind::network, {socket}},  // It takes a port if `bind` hasn't.
      // Without an address it goes where `connect` said. Resolvers pass MSG_NOSIGNAL, and their queries hold
      // the name.
      {{"sendto", 44, 206, {{5, Test::none_of, {0}}, {3, Test::any_bit, {msg_nosignal}}}},
       Kind::network,
       {unread, buffer, unread, unread, address}},
      {{"sendmsg", 46, 211}, Kind::network, {unread, message}},
      {{"sendmmsg", 307, 269}, Kind::network, {unread, messages}},

      {{"mmap", 9, 222, {executable}}, Kind::code, {unread, unread, unread, unread, open_file}},
      {{"mprotect", 10, 226, {executable}}, Kind::code},
      {{"pkey_mprotect", 329, 288, {executable}}, Kind::code},

      {{"setuid", 105, 146}, Kind::identity, {user}},
      {{"setgid", 106, 144}, Kind::identity, {user}},
      {{"setreuid", 113, 145}, Kind::identity, {user, user}},
      {{"setregid", 114, 143}, Kind::identity, {user, user}},
      {{"setresuid", 117, 147}, Kind::identity, {user, user, user}},
      {{"setresgid", 119, 149}, Kind::identity, {user, user, user}},
      {{"setfsuid", 122, 151}, Kind::identity, {user}},
      {{"setfsgid", 123, 152}, Kind::identity, {user}},
      {{"setgroups", 116, 159}, Kind::identity},
      {{"capset", 126, 91}, Kind::identity},

      {{"kill", 62, 129, {at_supervisor, {0, Test::one_of, {0xffffffff}}}}, Kind::signal},
      {{"tkill", 200, 130, {at_supervisor}}, Kind::signal},
      {{"tgkill", 234, 131, {at_supervisor}}, Kind::signal},
      {{"rt_sigqueueinfo", 129, 138, {at_supervisor}}, Kind::signal},
      {{"rt_tgsigqueueinfo", 297, 240, {at_supervisor}}, Kind::signal},
      {{"pidfd_open", 434, 434, {at_supervisor}}, Kind::signal},

      {{"rt_sigaction", 13, 134, {{1, Test::none_of, {0}}}}, Kind::handler},
  };
}

bool is_file_call(Kind kind) {
  return kind == Kind::open || kind == Kind::probe || kind == Kind::write || kind == Kind::symlink ||
         kind == Kind::chdir;
}

std::vector<Call> with_deny_list(bool files) {
  std::vector<Call> list = watched();
  if (!files) std::erase_if(list, [](const Call& call) { return is_file_call(call.kind); });
  for (const Rule& rule : deny_list()) list.push_back({rule, Kind::denied});
  // A call that is made to look absent is no attempt: libc goes on to use the older one.
  for (Call& call : list) call.rule.notify = call.rule.error == Rule().error;
  return list;
}

}  // namespace

std::string_view to_string(Kind kind) {
  constexpr auto names =
      std::to_array<std::string_view>({"denied", "hiding", "open", "probe", "write", "symlink", "chdir",
                                       "exec", "network", "code", "identity", "signal", "handler"});
  static_assert(names.size() == static_cast<std::size_t>(Kind::handler) + 1);
  return names.at(static_cast<std::size_t>(kind));
}

std::string_view to_string(Argument argument) {
  constexpr auto names = std::to_array<std::string_view>(
      {"unread", "folder", "path", "unfollowed_path", "open_file", "open_flags", "open_how", "argv", "socket",
       "buffer", "address", "message", "messages", "user"});
  static_assert(names.size() == static_cast<std::size_t>(Argument::user) + 1);
  return names.at(static_cast<std::size_t>(argument));
}

const std::vector<Call>& watched_calls(bool files) {
  static const std::vector<Call> all = with_deny_list(true);
  static const std::vector<Call> without_files = with_deny_list(false);
  return files ? all : without_files;
}

std::vector<Rule> watching_rules(bool files) {
  std::vector<Rule> rules;
  for (const Call& call : watched_calls(files)) rules.push_back(call.rule);
  return rules;
}

}  // namespace husk::seccomp
