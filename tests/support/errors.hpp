#pragma once

#include <husk/error.hpp>

#include "support/catch.hpp"

namespace husk::test {

/// Runs `action`, requires that it throws a husk::Error of this kind, and returns the message.
template <class Action>
std::string refusal(ErrorKind kind, const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    INFO(error.what());
    REQUIRE(to_string(error.kind()) == to_string(kind));
    return error.what();
  }
  FAIL("no husk::Error was thrown");
  return {};
}

}  // namespace husk::test
