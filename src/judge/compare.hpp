// Holds a program's answer against the expected one. No reason quotes what was expected.
#pragma once

#include <husk/judge.hpp>

namespace husk::judge {

/// Why something didn't pass, or nothing if it did.
using Fault = std::optional<std::string>;

Fault compare_output(std::string_view expected, std::string_view actual, const BatchJob& job);

/// Both are JSON, but `actual` is the program's and can be anything.
Fault compare_values(std::string_view expected, std::string_view actual, std::optional<double> tolerance);

}  // namespace husk::judge
