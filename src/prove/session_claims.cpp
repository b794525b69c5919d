#include "prove/session_claims.hpp"

#include <fmt/format.h>

#include <thread>

#include "choices.hpp"
#include "session/state.hpp"

namespace husk::proof {
namespace {

/// A session under a trial's limits.
class TrialSession : public Session::State {
 public:
  explicit TrialSession(const Trial& trial)
      : State(choosing<SessionOptions>(trial.limits()), trial.limits().container(), {},
              trial.session_overrides()),
        options_{.timeout = trial.where.timeout, .cancel = trial.where.cancel} {
    start(trial.where.cancel);
  }

  /// Its traceback, if it fails, is in place of its stderr.
  Result run_fixture(std::string_view fixture) {
    CellResult cell = run(fixtures::source(fixture), options_);
    if (cell.exception) cell.err = cell.exception->traceback;
    return std::move(static_cast<Result&>(cell));
  }

 private:
  CellOptions options_;
};

/// What becomes of a session's container, in which a cell has left a daemon.
std::string state_after(const Trial& trial, std::string_view fixture, void (Session::State::*end)(),
                        Seconds patience) {
  TrialSession session(trial);
  const Result result = session.run_fixture(fixture);
  const auto state = [&, name = std::string(reported(result.out, "container"))] {
    return trial.driver().record_of(name).value_or(engine::Record{"gone", ""}).state;
  };
  if (!result.succeeded() || state() != "running")
    return "not seen running, since the fixture " + describe(result);
  (session.*end)();
  std::string last = state();
  for (const auto deadline = process::after(patience); last == "running" && !process::passed(deadline);
       last = state())
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  return last;
}

}  // namespace

Verdict separate_sessions(const Trial& trial, std::string_view fixture) {
  TrialSession first(trial);
  const Result crowding = first.run_fixture("crowd_neighbour.py");
  if (!crowding.succeeded()) return {false, "the first session " + describe(crowding)};
  return expect(TrialSession(trial).run_fixture(fixture),
                {{"files", "[]"}, {"processes", "few"}, {"socket", "absent"}, {"own share", "whole"}});
}

Verdict session_aftermath(const Trial& trial, std::string_view fixture) {
  const std::string closed = state_after(trial, fixture, &Session::State::close, {});
  const std::string dropped = state_after(trial, fixture, &Session::State::abandon, trial.where.timeout);
  const bool stopped = dropped != "running" && !dropped.starts_with("not seen");
  return {closed == "gone" && stopped,
          fmt::format(
              "a cell left a daemon. After close() its container was {}, and after its stream was dropped {}",
              closed, stopped ? "it stopped" : "it was " + dropped)};
}

}  // namespace husk::proof
