#pragma once

#include <husk/detonate.hpp>

namespace husk::test {

using Detonator = std::function<Result(std::string_view code, const Options&)>;

/// Checks that ordinary programs behave as under `python3 script.py`, and that every kind of end is named.
/// Every way of running code has to pass these.
void check_streams(const Detonator& run);
void check_interpreter(const Detonator& run);
void check_processes(const Detonator& run);
void check_endings(const Detonator& run);
void check_limits(const Detonator& run);

}  // namespace husk::test
