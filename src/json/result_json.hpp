#pragma once

#include <husk/error.hpp>
#include <husk/result.hpp>

namespace husk::run {

/// The members of a result's JSON object, without the braces, so that others can be put beside them.
void write_members(std::ostream& stream, const Result& result);

/// The same for `"error": {"kind": …, "message": …}`.
void write_members(std::ostream& stream, const Error& error);

}  // namespace husk::run
