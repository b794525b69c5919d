#include "observe/instructions.hpp"

#include <fmt/format.h>

#include "seccomp/watched_calls.hpp"

namespace husk::observe {

void describe_calls(wire::Fields& prepare, std::string_view machine, bool files, const Homes& homes) {
  for (const auto& [rule, kind, arguments] : seccomp::watched_calls(files)) {
    std::string words =
        fmt::format("{} {} {}", machine == "x86_64" ? rule.x86_64 : rule.aarch64, rule.call, to_string(kind));
    for (const seccomp::Argument argument : arguments) words.append(" ").append(to_string(argument));
    prepare.add("call", words);
  }
  for (const std::string_view part : sensitive_parts()) prepare.add("sensitive", part);
  for (const std::string& prefix : homes.start_up_prefixes()) prepare.add("start_up", prefix);
}

}  // namespace husk::observe
