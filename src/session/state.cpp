#include "session/state.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <thread>

#include "run/checks.hpp"
#include "run/upload.hpp"
#include "session/file_calls.hpp"
#include "text/printable.hpp"

namespace husk {
namespace {

using namespace std::chrono_literals;

/// The supervisor keeps a session's limits too, this much later, for a caller that never calls again.
constexpr Seconds supervisors_lag = 2s;
constexpr Size longest_command = KiB(1536);  // Linux takes 2 MiB, with the variables.

Job with_files(const SessionOptions& options) {
  options.check();
  return Options{.files = options.files}.job({.name = ""});
}

std::vector<Handles::Path> paths_of(const SessionOptions& options) {
  std::vector<Handles::Path> paths;
  for (const InputFile& file : options.files) {
    if (file.path) paths.push_back({*file.path, file.name});
  }
  return paths;
}

void check_turn(Job job, const CellOptions& options, const ContainerOptions& container) {
  job.timeout = options.timeout;
  job.max_output = options.max_output;
  job.max_files = options.max_files;
  job.max_files_size = options.max_files_size;
  job.check();
  if (options.input.size() > container.tmp_size.bytes) {
    throw Error(ErrorKind::invalid_input,
                fmt::format("{} is held in the session's memory, and can be at most {}: raise {}",
                            term("input"), to_string(container.tmp_size), term("tmp_size")));
  }
}

}  // namespace

/// The session's attention for one call. Its idle time doesn't run meanwhile.
class Session::State::Call {
 public:
  /// Throws Cancelled while it waits for another call, and session_ended.
  Call(State& state, const CancelToken& cancel) : state_(state), lock_(state.calls_, std::defer_lock) {
    while (!lock_.try_lock()) {
      if (cancel.cancelled()) throw run::Cancelled();
      std::this_thread::sleep_for(1ms);
    }
    if (state.ended()) state.fail_as_ended();
    state.idle_end_ = process::Deadline::max();
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { state_.idle_end_ = process::after(state_.idle_timeout_); }

 private:
  State& state_;
  std::unique_lock<std::mutex> lock_;
};

Session::State::State(const SessionOptions& options, ContainerOptions container, run::Preparation preparation,
                      run::Overrides overrides)
    : container_((container.check(), std::move(container))),
      preparation_(std::move(preparation)),
      overrides_(std::move(overrides)),
      idle_timeout_(options.idle_timeout),
      lifetime_(options.lifetime),
      first_files_(with_files(options)),
      inputs_(files::plan_inputs(first_files_, paths_of(options), container_.tmp_size)),
      lifetime_end_(process::after(lifetime_)),
      idle_end_(process::Deadline::max()) {}

Session::State::~State() {
  try {
    close();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): see ~Session()
  }
}

void Session::State::start(const CancelToken& cancel, std::unique_ptr<run::Sandbox> sandbox) {
  if (sandbox && sandbox->lasts(lifetime_)) sandbox_ = std::move(sandbox);
  sandbox.reset();
  const Call call(*this, cancel);
  try {
    open(cancel);
  } catch (const run::Cancelled&) {
    end_ = End::close;
    fail_as_ended();
  } catch (...) {
    fail();
  }
}

Session::State::End Session::State::end() const {
  if (end_ != End::none) return end_;
  if (!process::passed(std::min(lifetime_end_, idle_end_.load()))) return End::none;
  return idle_end_.load() < lifetime_end_ ? End::idle_timeout : End::lifetime;
}

Error Session::State::end_error() const {
  const auto ended = [](const std::string& why, std::string_view subject) {
    return Error(ErrorKind::session_ended,
                 "the session " + why + ", and its variables and files are gone: start another", subject);
  };
  switch (end()) {
    case End::idle_timeout:
      return ended(
          fmt::format("expired after {:g} s with no call ({})", idle_timeout_.count(), term("idle_timeout")),
          {});
    case End::lifetime:
      return ended(fmt::format("expired at its {} of {:g} s", term("lifetime"), lifetime_.count()), {});
    case End::close: return ended("was closed", "close");
    default: return ended("ended when its sandbox failed", "failure");
  }
}

void Session::State::open(const CancelToken& cancel) {
  if (conversation_) return;
  if (!sandbox_)
    sandbox_ =
        std::make_unique<run::Sandbox>(engine::driver_for(container_), container_, overrides_, lifetime_);
  const auto watch = [this] {
    if (ended()) throw end_error();
  };
  const std::function<bool()> cancelled = [&] { return (watch(), cancel.cancelled()); };
  if (sandbox_->prepared() != preparation_) sandbox_->prepare(preparation_, cancelled);
  run::upload_files(sandbox_->link(), inputs_, [&] { sandbox_->flush(cancelled); });
  conversation_.emplace(*sandbox_, preparation_, container_.start_timeout, watch);
  const Seconds left = std::max<Seconds>(lifetime_end_ - process::Clock::now(), 0s);
  conversation_->send(wire::Type::session, wire::OpenSession{idle_timeout_ + supervisors_lag,
                                                             left + supervisors_lag, sandbox_->plain_filter()}
                                               .fields());
  changes_.begin(*conversation_);
  ran_program_ = false;
}

CellResult Session::State::run(std::string_view code, const CellOptions& options) {
  check_turn({.code = std::string(code)}, options, container_);
  if (!text::is_utf8(code))
    throw Error(ErrorKind::invalid_input, "can't run the cell: it isn't UTF-8", "code");
  return take_turn(options, true, [&](session::Turn& turn) {
    conversation_->send_bytes(wire::Type::code, code);
    turn.run(*conversation_, wire::Type::cell, {});
  });
}

Result Session::State::exec(const Program& program, const CellOptions& options) {
  if (program.argv.empty() || program.argv[0].empty())
    throw Error(ErrorKind::invalid_input, term("argv") + " has to start with a program's name");
  run::check_words(program.argv, "argv", longest_command);
  check_turn({.env = program.env}, options, container_);
  wire::Fields request;
  request.add("directory", session::in_container(program.directory.empty() ? "." : program.directory));
  for (const auto& [name, value] : program.env) request.add("env", fmt::format("{}={}", name, value));
  CellResult result = take_turn(options, false, [&](session::Turn& turn) {
    ran_program_ = true;
    // They can be more than a frame holds.
    conversation_->send_bytes(wire::Type::code,
                              fmt::format("{}", fmt::join(program.argv, std::string(1, '\0'))));
    turn.run(*conversation_, wire::Type::exec, request);
  });
  return std::move(static_cast<Result&>(result));
}

CellResult Session::State::take_turn(const CellOptions& options, bool is_cell,
                                     const std::function<void(session::Turn&)>& release) {
  session::Changes::Wish wish(options, container_.tmp_size);
  session::Turn turn(options);
  CellResult& result = turn.result;
  std::optional<Call> call;
  try {
    call.emplace(*this, options.cancel);
  } catch (const run::Cancelled&) {
    return {};
  }
  try {
    if (options.cancel.cancelled()) return {};
    open(options.cancel);
    try {
      release(turn);
      changes_.collect(*conversation_, wish, result);
      finish(turn, is_cell);
    } catch (const session::Silence&) {
      lose_container(turn);
    }
  } catch (const run::Cancelled&) {
    remove();
    return {};
  } catch (...) {
    if (end() != End::close) fail();
    result.state_kept = false;
    result.state_lost = "The session was closed.";
    return std::move(result);
  }
  if (is_cell && !container_lost_.empty()) {
    result.state_kept = false;
    result.state_lost = std::exchange(container_lost_, {});
  }
  if (!std::exchange(told_left_out_, true)) result.left_out = inputs_.left_out;
  if (turn.thrown) std::rethrow_exception(turn.thrown);
  return std::move(result);
}

void Session::State::finish(session::Turn& turn, bool is_cell) {
  // gVisor doesn't count the kills, and the engine's mark of one stays, so that container can't go on.
  turn.ending.engine_saw_oom = turn.died() && sandbox_->engine_saw_oom();
  turn.conclude();
  if (is_cell) turn.result.report = conversation_->take_report(true);
  if (turn.result.report && ran_program_)
    turn.result.report->reasons.emplace_back(
        "the session has run a program by exec, and those aren't observed");
  if (!turn.ending.engine_saw_oom) return;
  remove();
  container_lost_ = "The session ran out of memory, and its container was replaced: its files are lost too.";
}

void Session::State::lose_container(session::Turn& turn) {
  const bool stream_ended = sandbox_->link().ended();
  const Error breakdown = explain_silence();
  turn.result.report = conversation_->take_report(false);
  sandbox_->give_up();
  sandbox_->remove(breakdown);
  turn.ending.engine_saw_oom = sandbox_->ran_out_of_memory();
  remove();
  if (ended()) throw end_error();
  const bool explained = turn.ending.engine_saw_oom || (!stream_ended && !turn.ending.exit);
  if (!explained || !turn.conclude()) throw Error(breakdown);
  turn.result.skipped_files.push_back({".", SkipReason::out_of_time});
  container_lost_ = fmt::format("The session {}, and its container was replaced: its files are lost too.",
                                turn.ending.engine_saw_oom ? "ran out of memory" : "stopped answering");
}

Error Session::State::explain_silence() {
  if (sandbox_->link().ended()) return sandbox_->explain_end();
  return {ErrorKind::sandbox_failed, "the session's container stopped answering: start another session"};
}

void Session::State::converse(const std::function<void(session::Conversation&, session::Changes&)>& call) {
  const CancelToken never;
  const Call turn(*this, never);
  try {
    open(never);
    call(*conversation_, changes_);
  } catch (const FileError&) {
    throw;
  } catch (...) {
    fail();
  }
}

void Session::State::fail() {
  std::optional<Error> cause;
  try {
    throw;
  } catch (const session::Silence&) {
    cause = explain_silence();
  } catch (const Error& error) {
    cause = error;
  } catch (const std::exception& error) {
    cause.emplace(ErrorKind::sandbox_failed, text::printable(error.what()));
  }
  if (ended()) fail_as_ended();
  end_ = End::failure;
  if (conversation_) sandbox_->give_up();
  remove(cause);
  throw Error(*cause);
}

void Session::State::fail_as_ended() {
  end_ = end();
  remove();
  throw end_error();
}

void Session::State::remove(const std::optional<Error>& cause) {
  conversation_.reset();
  if (const auto sandbox = std::move(sandbox_)) sandbox->remove(cause);
}

void Session::State::close() {
  end_ = ended() ? end() : End::close;
  const std::scoped_lock lock(calls_);
  remove();
}

}  // namespace husk
