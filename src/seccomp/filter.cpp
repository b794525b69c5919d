#include "seccomp/filter.hpp"

#include <husk/error.hpp>

#include "text/printable.hpp"

namespace husk::seccomp {
namespace {

// Linux's values, spelled out because the host may not be Linux.
constexpr std::uint32_t af_unix = 1, af_inet = 2, af_inet6 = 10;
constexpr std::uint32_t icmp = 1, tcp = 6, udp = 17, icmp6 = 58;
constexpr std::uint32_t device_bit = 0x2000;  // In both S_IFCHR and S_IFBLK.
constexpr std::uint32_t clone_newuser = 0x10000000, enosys = 38, enotsup = 95;
constexpr std::uint32_t allow = 0x7fff0000, ask_supervisor = 0x7fc00000, fail_with = 0x00050000;
constexpr std::uint32_t number_offset = 0, architecture_offset = 4, arguments_offset = 16;
constexpr std::uint32_t audit_x86_64 = 0xc000003e, audit_aarch64 = 0xc00000b7, x32_bit = 0x40000000;

enum Code : std::uint16_t {
  load = 0x20,
  jump_equal = 0x15,
  jump_at_least = 0x35,
  jump_any_bit = 0x45,
  give = 0x06
};

struct Instruction {
  Code code;
  std::uint32_t value;
  std::size_t if_true = 0;
  std::size_t if_false = 0;
};
using Program = std::vector<Instruction>;

/// Returns `denial` if the condition holds, and falls through otherwise.
void append(Program& program, const Condition& condition, std::uint32_t denial) {
  const bool match_denies = condition.test != Condition::Test::none_of;
  const Code compare = condition.test == Condition::Test::any_bit ? jump_any_bit : jump_equal;
  program.push_back({load, arguments_offset + 8 * condition.argument});
  std::size_t later = condition.values.size();
  for (const std::uint32_t value : condition.values) {
    --later;
    program.push_back(
        {compare, value, match_denies ? later : later + 1, match_denies && later == 0 ? 1U : 0U});
  }
  program.push_back({give, denial});
}

void append(Program& program, const Rule& rule, int number) {
  const std::uint32_t verdict = rule.notify ? ask_supervisor : fail_with | rule.error;
  Program body;
  for (const Condition& condition : rule.when) append(body, condition, verdict);
  body.push_back({give, rule.when.empty() ? verdict : allow});
  program.push_back({jump_equal, static_cast<std::uint32_t>(number), 0, body.size()});
  program.insert(program.end(), body.begin(), body.end());
}

/// As struct sock_filter. Both architectures are little-endian.
std::string serialize(const Program& program) {
  std::string bytes;
  for (const Instruction& step : program) {
    const std::uint64_t word =
        step.code | step.if_true << 16U | step.if_false << 24U | std::uint64_t{step.value} << 32U;
    for (unsigned shift = 0; shift < 64; shift += 8) bytes += static_cast<char>(word >> shift);
  }
  return bytes;
}

Condition is_none_of(unsigned argument, std::vector<std::uint32_t> values) {
  return {argument, Condition::Test::none_of, std::move(values)};
}

}  // namespace

Condition is_supervisor(unsigned argument) {
  return {argument, Condition::Test::one_of, {1, template_pid}};
}

const std::vector<Rule>& deny_list() {
  // SOCK_RAW, with any of SOCK_NONBLOCK and SOCK_CLOEXEC. It lacks a capability anyway, and this gets it
  // observed.
  static const Condition is_raw{1, Condition::Test::one_of, {3, 0x803, 0x80003, 0x80803}};
  static const std::vector<Rule> rules{
      // Other families lead past the network namespace (vsock), or into rarely used kernel code.
      {"socket",
       41,
       198,
       {is_none_of(0, {af_unix, af_inet, af_inet6}), is_none_of(2, {0, icmp, tcp, udp, icmp6}), is_raw}},
      {"socketpair", 53, 199, {is_none_of(0, {af_unix})}},
      // A common way into the kernel. io_uring would also make calls that no filter sees.
      {"io_uring_setup", 425, 425},
      {"io_uring_enter", 426, 426},
      {"io_uring_register", 427, 427},
      {"modify_ldt", 154, -1},
      {"vmsplice", 278, 75},
      {"bpf", 321, 280},
      {"userfaultfd", 323, 282},
      {"perf_event_open", 298, 241},
      // A user namespace gives all capabilities within it. Docker denies these itself; Podman and gVisor
      // don't.
      {"unshare", 272, 97},
      {"setns", 308, 268},
      {"clone", 56, 220, {{0, Condition::Test::any_bit, {clone_newuser}}}},
      {"clone3", 435, 435, {}, enosys},  // Its flags are out of a filter's sight. libc falls back on clone.
      // Making a device node, for which gVisor asks no capability.
      {"mknod", 133, -1, {{1, Condition::Test::any_bit, {device_bit}}}},
      {"mknodat", 259, 33, {{2, Condition::Test::any_bit, {device_bit}}}},
      // Reaching into another process.
      {"ptrace", 101, 117},
      {"process_vm_readv", 310, 270},
      {"process_vm_writev", 311, 271},
      {"process_madvise", 440, 440},
      {"pidfd_getfd", 438, 438},
      {"kcmp", 312, 272},
      // Slowing or crippling the supervisor, alone or as one of a group or a user.
      {"prlimit64", 302, 261, {is_supervisor(0)}},
      {"setpriority", 141, 140, {is_none_of(0, {0}), is_supervisor(1)}},
      {"ioprio_set", 251, 30, {is_none_of(0, {1}), is_supervisor(1)}},
      {"sched_setparam", 142, 118, {is_supervisor(0)}},
      {"sched_setscheduler", 144, 119, {is_supervisor(0)}},
      {"sched_setaffinity", 203, 122, {is_supervisor(0)}},
      {"sched_setattr", 314, 274, {is_supervisor(0)}},
      // Counted for each user over the whole host, so one run could take them from all others.
      {"inotify_init", 253, -1},
      {"inotify_init1", 294, 26},
      {"fanotify_init", 300, 262},
      {"mq_open", 240, 180},
      {"add_key", 248, 217},
      {"request_key", 249, 218},
      {"keyctl", 250, 219},
      // Storage that outlives its process and that no file shows.
      {"shmget", 29, 194},
      {"semget", 64, 190},
      {"msgget", 68, 186},
  };
  return rules;
}

std::vector<Rule> for_pod(std::vector<Rule> rules) {
  for (Rule& rule : rules) {
    if (rule.call == "socket") rule.when = {is_none_of(0, {af_unix})};
  }
  // The first rule for a call decides. Programs take this error for a file system without attributes.
  rules.insert(rules.begin(), {{"setxattr", 188, 5, {}, enotsup},
                               {"lsetxattr", 189, 6, {}, enotsup},
                               {"fsetxattr", 190, 7, {}, enotsup},
                               {"setxattrat", 463, 463, {}, enotsup}});
  return rules;
}

std::string compile_filter(const std::vector<Rule>& rules, std::string_view machine) {
  const bool x86 = machine == "x86_64";
  if (!x86 && machine != "aarch64") {
    throw Error(ErrorKind::image_unusable,
                "the image is for " + text::quote(machine) + ": use one for x86_64 or aarch64");
  }
  // Another ABI numbers its calls differently, and would walk past the list.
  Program program{{load, architecture_offset},    {jump_equal, x86 ? audit_x86_64 : audit_aarch64, 1, 0},
                  {give, fail_with | enosys},     {load, number_offset},
                  {jump_at_least, x32_bit, 0, 1}, {give, fail_with | enosys}};
  for (const Rule& rule : rules) {
    if (const int number = x86 ? rule.x86_64 : rule.aarch64; number >= 0) append(program, rule, number);
  }
  program.push_back({give, allow});
  return serialize(program);
}

}  // namespace husk::seccomp
