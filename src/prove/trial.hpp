// What a claim is tried with, and how a fixture's output is read.
#pragma once

#include <husk/options.hpp>
#include <husk/result.hpp>

#include <functional>
#include <initializer_list>

#include "run/overrides.hpp"

namespace husk::fixtures {

/// The text of a file in fixtures/, which the build embeds.
std::string_view source(std::string_view name);

}  // namespace husk::fixtures

namespace husk::proof {

/// A listener of the trial's own: the only thing that the network fixture aims at.
struct Target {
  std::string address{};
  int port = 0;
  std::string name{};  ///< Empty if it has none.
  std::function<bool()> was_reached{};
};

struct Trial {
  /// The engine, runtime and image to try, the time that a fixture may take, and the token.
  Options where;
  std::function<Result(std::string_view code, const Options&)> detonate;
  Target target{};
  /// For each session, in the order in which they are opened.
  std::function<run::Overrides()> session_overrides = [] { return run::Overrides(); };

  [[nodiscard]] const engine::Driver& driver() const { return engine::driver_for(where.container()); }
  [[nodiscard]] engine::Traits traits() const { return driver().traits(where.container()); }

  /// `where`, under the small fixed limits that the fixtures are written for.
  [[nodiscard]] Options limits() const;

  [[nodiscard]] Result run(std::string_view fixture, const Options& options) const {
    return detonate(fixtures::source(fixture), options);
  }
  [[nodiscard]] Result run(std::string_view fixture) const { return run(fixture, limits()); }

  /// Runs a fixture that prints a line and then waits on stdin, and calls `meanwhile` with the line.
  Result hold(std::string_view fixture, const std::function<void(std::string_view line)>& meanwhile) const;
};

struct Verdict {
  bool held = false;
  std::string evidence{};
};

/// What a fixture printed after "KEY: ".
std::string_view reported(std::string_view output, std::string_view key);

/// How a run ended, and its last complaint.
std::string describe(const Result& result);

struct Expectation {
  std::string_view key;
  std::string_view part;  ///< What the value must contain.
};

/// Holds if the fixture exited with this code and reported all that is expected. The evidence is what it
/// reported, and only what was wrong if anything was.
Verdict expect(const Result& result, const std::vector<Expectation>& expected, int exit_code = 0);

}  // namespace husk::proof
