#include "seccomp/filter.hpp"

#include <cstring>

#include "seccomp/watched_calls.hpp"
#include "support/errors.hpp"
#include "support/sandbox.hpp"

namespace husk::test {
namespace {

constexpr std::uint32_t allowed = 0x7fff0000, eperm = 0x50001, enosys = 0x50026;
constexpr std::uint32_t x86_64 = 0xc000003e, aarch64 = 0xc00000b7, i386_abi = 0x40000003;

/// Runs the program as the kernel would, for an architecture that can't be run here too.
std::uint32_t verdict(std::string_view machine, std::uint32_t abi, std::uint32_t call,
                      std::array<std::uint32_t, 3> args = {}) {
  const std::string program = seccomp::compile_filter(seccomp::deny_list(), machine);
  const std::array<std::uint32_t, 10> data{call, abi, 0, 0, args[0], 0, args[1], 0, args[2], 0};
  std::uint32_t accumulator = 0;
  for (std::size_t at = 0; at < program.size(); at += 8) {
    struct {
      std::uint16_t code;
      std::uint8_t if_true, if_false;
      std::uint32_t value;
    } step{};
    std::memcpy(&step, &program[at], 8);
    if (step.code == 0x06) return step.value;
    if (step.code == 0x20) {
      accumulator = data.at(step.value / 4);
      continue;
    }
    const bool taken = step.code == 0x15   ? accumulator == step.value
                       : step.code == 0x35 ? accumulator >= step.value
                                           : (accumulator & step.value) != 0;
    at += std::size_t{8} * (taken ? step.if_true : step.if_false);
  }
  throw std::logic_error("the program ran off its end");
}

TEST_CASE("the filter denies by number and by argument") {
  CHECK(verdict("x86_64", x86_64, 0) == allowed);
  CHECK(verdict("x86_64", x86_64, 101) == eperm);
  CHECK(verdict("aarch64", aarch64, 101) == allowed);
  CHECK(verdict("aarch64", aarch64, 117) == eperm);
  for (const std::uint32_t family : {1U, 2U, 10U})
    CHECK(verdict("aarch64", aarch64, 198, {family}) == allowed);
  CHECK(verdict("aarch64", aarch64, 198, {40}) == eperm);
  CHECK(verdict("x86_64", x86_64, 41, {2, 1, 132}) == eperm);  // SCTP.
  CHECK(verdict("x86_64", x86_64, 56, {0x11}) == allowed);
  CHECK(verdict("x86_64", x86_64, 56, {0x10000011}) == eperm);
  CHECK(verdict("x86_64", x86_64, 141, {0, 7}) == allowed);
  CHECK(verdict("x86_64", x86_64, 141, {0, 1}) == eperm);
  CHECK(verdict("x86_64", x86_64, 141, {2, 0}) == eperm);
}

TEST_CASE("the filter lets no other ABI past") {
  CHECK(verdict("x86_64", i386_abi, 0) == enosys);
  CHECK(verdict("x86_64", x86_64, 0x40000000) == enosys);
  CHECK(verdict("aarch64", x86_64, 0) == enosys);
  CHECK_THAT(refusal(ErrorKind::image_unusable, [] { seccomp::compile_filter({}, "riscv64"); }),
             contains("riscv64"));
}

TEST_CASE("the filter's call numbers are the kernel's on both architectures") {
  for (const bool arm : {false, true}) {
    std::string source = "#include <asm/unistd.h>\n";
    for (const seccomp::Rule& rule : seccomp::watching_rules()) {
      const int number = arm ? rule.aarch64 : rule.x86_64;
      source += fmt::format(fmt::runtime(number < 0 ? "#ifdef __NR_{0}\n#error {0}\n#endif\n"
                                                    : "#if __NR_{0} != {1}\n#error {0}\n#endif\n"),
                            rule.call, number);
    }
    const std::string headers = arm ? "-I/usr/aarch64-linux-gnu/include" : "-I/usr/x86_64-linux-gnu/include";
    const auto checked = process::run({{"g++", "-E", "-nostdinc", headers, "-U__i386__", "-xc++", "-"}},
                                      {.input = process::input_of(source)});
    INFO(checked.err);
    CHECK(checked.ok());
  }
}

}  // namespace
}  // namespace husk::test
