#pragma once

#include <husk/error.hpp>

#include "wire/frame.hpp"

namespace husk::run {

/// The error that a supervisor's failure frame stands for.
class Failure : public Error {
 public:
  explicit Failure(const wire::Frame& frame) : Failure(wire::Fields(frame.payload)) {}

  /// Where Python didn't start: what it said, which can be nothing.
  std::optional<std::string> python_said;

 private:
  explicit Failure(const wire::Fields& fields);
};

}  // namespace husk::run
