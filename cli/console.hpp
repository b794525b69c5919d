// husk's own words to the user.
#pragma once

#include <husk/error.hpp>

#include <string_view>

namespace husk::cli {

/// husk itself failed, or was called wrongly.
inline constexpr int exit_failed = 125;

/// Nobody reads husk's output any more. main() then exits quietly, as if killed by SIGPIPE.
struct ClosedPipe : std::exception {};

/// Prints "husk: MESSAGE" as one printable line on stderr.
void say(std::string_view message);

/// Writes exact bytes. Throws ClosedPipe, or Error.
void print(std::string_view bytes, int fd = 1);

/// Flushes std::cout, and throws as print() does.
void flush_stdout();

}  // namespace husk::cli
