#include "observe/calls.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "text/strings.hpp"

namespace husk::observe {
namespace {

using seccomp::Condition;
using Test = Condition::Test;

/// A path is sensitive if it holds one of these, once a slash has been put after it.
constexpr auto sensitive_parts = std::to_array<std::string_view>({
    "/.ssh/",
    "/id_rsa",
    "/id_ed25519",
    "/id_ecdsa",
    "/.gnupg/",
    "/.aws/",
    "/.azure/",
    "/.config/gcloud/",
    "/.config/gh/",
    "/.kube/",
    "/.docker/",
    "/.netrc/",
    "/.pgpass/",
    "/.pypirc/",
    "/.npmrc/",
    "/.git-credentials/",
    "/.vault-token/",
    "/huggingface/token/",
    "/.env/",
    "/.env.",
    "/.bash_history/",
    "/.zsh_history/",
    "/.mozilla/",
    "/google-chrome/",
    "/etc/shadow",
    "/etc/gshadow",
    "/etc/sudoers",
    "/etc/ssh/",
    "/etc/ssl/private/",
    "/etc/kubernetes/",
    "/run/secrets/",
    "/docker.sock/",
    "/containerd.sock/",
    "/podman.sock/",
    "/environ/",
    "/proc/kcore/",
    "/proc/kallsyms/",
    "/dev/mem/",
});

constexpr std::uint32_t prot_exec = 4, msg_nosignal = 0x4000, pr_set_dumpable = 4, pr_set_seccomp = 22;

std::vector<Call> watched() {
  const Condition at_supervisor = seccomp::is_supervisor(0);
  const Condition executable{2, Test::any_bit, {prot_exec}};
  return {
      {{"prctl", 157, 167, {{0, Test::one_of, {pr_set_dumpable, pr_set_seccomp}}}}, Kind::hiding},
      {{"seccomp", 317, 277}, Kind::hiding},

      {{"open", 2, -1}, Kind::open, "pf"},
      {{"openat", 257, 56}, Kind::open, "dpf"},
      {{"openat2", 437, 437}, Kind::open, "dph"},
      {{"stat", 4, -1}, Kind::read, "p"},
      {{"lstat", 6, -1}, Kind::read, "l"},
      {{"newfstatat", 262, 79}, Kind::read, "dp"},
      {{"statx", 332, 291}, Kind::read, "dp"},
      {{"access", 21, -1}, Kind::read, "p"},
      {{"faccessat", 269, 48}, Kind::read, "dp"},
      {{"faccessat2", 439, 439}, Kind::read, "dp"},

      {{"creat", 85, -1}, Kind::write, "p"},
      {{"truncate", 76, 45}, Kind::write, "p"},
      {{"mkdir", 83, -1}, Kind::write, "l"},
      {{"mkdirat", 258, 34}, Kind::write, "dl"},
      {{"rmdir", 84, -1}, Kind::write, "l"},
      {{"unlink", 87, -1}, Kind::write, "l"},
      {{"unlinkat", 263, 35}, Kind::write, "dl"},
      {{"rename", 82, -1}, Kind::write, "ll"},
      {{"renameat", 264, 38}, Kind::write, "dldl"},
      {{"renameat2", 316, 276}, Kind::write, "dldl"},
      {{"link", 86, -1}, Kind::write, "ll"},
      {{"linkat", 265, 37}, Kind::write, "dldl"},
      {{"symlink", 88, -1}, Kind::write, "-l"},
      {{"symlinkat", 266, 36}, Kind::write, "-dl"},
      {{"chmod", 90, -1}, Kind::write, "p"},
      {{"fchmod", 91, 52}, Kind::write, "F"},
      {{"fchmodat", 268, 53}, Kind::write, "dp"},
      {{"chown", 92, -1}, Kind::write, "puu"},
      {{"lchown", 94, -1}, Kind::write, "luu"},
      {{"fchown", 93, 55}, Kind::write, "Fuu"},
      {{"fchownat", 260, 54}, Kind::write, "dpuu"},
      {{"utime", 132, -1}, Kind::write, "p"},
      {{"utimes", 235, -1}, Kind::write, "p"},
      {{"futimesat", 261, -1}, Kind::write, "dp"},
      {{"utimensat", 280, 88}, Kind::write, "dp"},
      {{"setxattr", 188, 5}, Kind::write, "p"},
      {{"lsetxattr", 189, 6}, Kind::write, "l"},
      {{"fsetxattr", 190, 7}, Kind::write, "F"},
      {{"removexattr", 197, 14}, Kind::write, "p"},
      {{"lremovexattr", 198, 15}, Kind::write, "l"},
      {{"fremovexattr", 199, 16}, Kind::write, "F"},

      {{"execve", 59, 221}, Kind::exec, "pv"},
      {{"execveat", 322, 281}, Kind::exec, "dpv"},

      {{"connect", 42, 203}, Kind::address, "-a"},
      {{"bind", 49, 200}, Kind::address, "-a"},
      // Without an address it goes where `connect` said. Resolvers pass MSG_NOSIGNAL, and their queries hold
      // the name.
      {{"sendto", 44, 206, {{5, Test::none_of, {0}}, {3, Test::any_bit, {msg_nosignal}}}},
       Kind::address,
       "-b--a"},
      {{"sendmsg", 46, 211}, Kind::address, "-m"},
      {{"sendmmsg", 307, 269}, Kind::address, "-M"},

      {{"mmap", 9, 222, {executable}}, Kind::code, "----F"},
      {{"mprotect", 10, 226, {executable}}, Kind::code},
      {{"pkey_mprotect", 329, 288, {executable}}, Kind::code},

      {{"setuid", 105, 146}, Kind::identity, "u"},
      {{"setgid", 106, 144}, Kind::identity, "u"},
      {{"setreuid", 113, 145}, Kind::identity, "uu"},
      {{"setregid", 114, 143}, Kind::identity, "uu"},
      {{"setresuid", 117, 147}, Kind::identity, "uuu"},
      {{"setresgid", 119, 149}, Kind::identity, "uuu"},
      {{"setfsuid", 122, 151}, Kind::identity, "u"},
      {{"setfsgid", 123, 152}, Kind::identity, "u"},
      {{"setgroups", 116, 159}, Kind::identity},
      {{"capset", 126, 91}, Kind::identity},

      {{"kill", 62, 129, {at_supervisor, {0, Test::one_of, {0xffffffff}}}}, Kind::signal},
      {{"tkill", 200, 130, {at_supervisor}}, Kind::signal},
      {{"tgkill", 234, 131, {at_supervisor}}, Kind::signal},
      {{"rt_sigqueueinfo", 129, 138, {at_supervisor}}, Kind::signal},
      {{"rt_tgsigqueueinfo", 297, 240, {at_supervisor}}, Kind::signal},
      {{"pidfd_open", 434, 434, {at_supervisor}}, Kind::signal},
  };
}

}  // namespace

const std::vector<Call>& calls() {
  static const std::vector<Call> all = [] {
    std::vector<Call> list = watched();
    for (const seccomp::Rule& rule : seccomp::deny_list()) list.push_back({rule, Kind::denied});
    // A call that is made to look absent is no attempt: libc goes on to use the older one.
    for (Call& call : list) call.rule.notify = call.rule.error == seccomp::Rule().error;
    return list;
  }();
  return all;
}

std::vector<seccomp::Rule> rules() {
  std::vector<seccomp::Rule> list(calls().size());
  std::ranges::transform(calls(), list.begin(), &Call::rule);
  return list;
}

void describe_calls(wire::Fields& prepare, std::string_view machine) {
  for (const auto& [rule, kind, arguments] : calls()) {
    prepare.add("call", fmt::format("{} {} {}{}", machine == "x86_64" ? rule.x86_64 : rule.aarch64, rule.call,
                                    static_cast<char>(kind), arguments));
  }
  for (const std::string_view part : sensitive_parts) prepare.add("sensitive", part);
}

bool is_sensitive(std::string_view path) {
  const std::string closed = std::string(path) + "/";
  return std::ranges::any_of(sensitive_parts,
                             [&](std::string_view part) { return text::contains(closed, part); });
}

}  // namespace husk::observe
