#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace husk::text {

struct JunitCase {
  enum class Status { passed, failure, error };
  std::string_view name;
  Status status = Status::passed;
  std::string_view message{};
  std::string_view details{};
  double seconds = 0;
};

/// A JUnit XML report is a head, the cases and the tail. Any bytes are safe in any of the texts.
std::string junit_head(std::string_view suite, std::size_t tests, std::size_t failures, std::size_t errors);
std::string junit_case(std::string_view suite, const JunitCase& test);
inline constexpr std::string_view junit_tail = "</testsuite>\n</testsuites>\n";

}  // namespace husk::text
