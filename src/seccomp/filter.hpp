// The seccomp filter that the supervisor stacks on the engine's own, for the script and all that it starts.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace husk::seccomp {

/// A test of the low 32 bits of an argument, which is all that the kernel reads of those tested here.
struct Condition {
  enum class Test { one_of, none_of, any_bit };
  unsigned argument;
  Test test;
  std::vector<std::uint32_t> values;
};

struct Rule {
  std::string_view call;
  int x86_64 = -1;
  int aarch64 = -1;               ///< -1 where the call doesn't exist.
  std::vector<Condition> when{};  ///< Denied if any holds, or always if there is none.
  std::uint32_t error = 1;        ///< EPERM.
  bool notify = false;            ///< The supervisor answers in place of the filter.
};

/// Stands for the template of a reused container. The supervisor writes its process id over this.
inline constexpr std::uint32_t template_pid = 0x7ffffffe;

/// The argument is the process id of the supervisor, or of a reused container's template.
Condition is_supervisor(unsigned argument);

const std::vector<Rule>& deny_list();

/// These rules, for a container that has a route and a file that its user may write: only Unix sockets can be
/// made, and extended attributes can't be set.
std::vector<Rule> for_pod(std::vector<Rule> rules);

/// The classic BPF program for what uname calls `machine`. Throws image_unusable for one that husk lacks.
std::string compile_filter(const std::vector<Rule>& rules, std::string_view machine);

}  // namespace husk::seccomp
