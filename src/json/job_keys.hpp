// A job may carry notes under any key, so a check under the wrong key would pass every program.
#pragma once

#include "json/value.hpp"

namespace husk::json {

/// The complaint about the first key of a job that is meant as one of husk's, where that one is absent, or
/// that asks for a check which husk doesn't make. Nothing if all other keys are notes.
std::optional<std::string> misnamed_key(const Value& job);

/// The same for one of its cases, which also can't have what only a job has.
std::optional<std::string> misnamed_case_key(const Value& one);

/// For a job with neither "code" nor "script": the complaint about a key that seems to hold the program.
std::optional<std::string> misnamed_program(const Value& job);

}  // namespace husk::json
