#pragma once

#include <husk/job.hpp>

namespace husk::run {

/// The hidden file in which a test goes in.
inline constexpr std::string_view test_name = ".husk-test.py";

/// Throws invalid_input for code or a test that CPython can't be given as it is.
void check_source(const Job& job);

/// Reads a descriptor to its end, but no further than is needed to see that it is too large.
std::string read_source(int fd, std::string_view what);

}  // namespace husk::run
