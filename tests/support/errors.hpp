#pragma once

#include <husk/error.hpp>

#include "../cli/wording.hpp"
#include "support/catch.hpp"

namespace husk::test {

/// Runs `action`, and requires that it throws a husk::Error.
template <class Action>
Error error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  FAIL("no husk::Error was thrown");
  return {{}, ""};
}

/// The same for one of this kind. Returns the message as the command words it.
template <class Action>
std::string refusal(ErrorKind kind, const Action& action) {
  const Error error = error_of(action);
  INFO(error.what());
  REQUIRE(to_string(error.kind()) == to_string(kind));
  return error.message(cli::in_flags);
}

}  // namespace husk::test
