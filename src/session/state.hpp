#pragma once

#include <unistd.h>

#include <mutex>

#include "session/changes.hpp"
#include "session/turn.hpp"

namespace husk {

/// A session's container, its limits, and the turns that its calls take.
class Session::State {
 public:
  /// Throws invalid_input.
  State(const SessionOptions& options, ContainerOptions container, run::Preparation preparation,
        run::Overrides overrides = {});
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State();

  /// In a new container, or in a pool's in which no job has run.
  void start(const CancelToken& cancel, std::unique_ptr<run::Sandbox> sandbox = {});

  CellResult run(std::string_view code, const CellOptions& options);
  Result exec(const Program& program, const CellOptions& options);

  /// Runs a call on files in its turn.
  void converse(const std::function<void(session::Conversation&, session::Changes&)>& call);

  [[nodiscard]] Size tmp_size() const { return container_.tmp_size; }
  [[nodiscard]] bool ended() const { return end() != End::none; }
  void close();
  /// For the proof: see engine::Container::abandon().
  void abandon() { sandbox_->abandon(); }

  const pid_t owner = getpid();

 private:
  enum class End { none, idle_timeout, lifetime, close, failure };
  class Call;

  [[nodiscard]] End end() const;
  [[nodiscard]] Error end_error() const;
  void open(const CancelToken& cancel);
  CellResult take_turn(const CellOptions& options, bool is_cell,
                       const std::function<void(session::Turn&)>& release);
  void finish(session::Turn& turn, bool is_cell);
  void lose_container(session::Turn& turn);
  [[nodiscard]] Error explain_silence();
  /// Ends the session, for the exception that is being handled, and throws an Error.
  [[noreturn]] void fail();
  [[noreturn]] void fail_as_ended();
  void remove(const std::optional<Error>& cause = {});

  const ContainerOptions container_;
  const run::Preparation preparation_;
  const run::Overrides overrides_;
  const Seconds idle_timeout_;
  const Seconds lifetime_;
  const Job first_files_;  ///< Kept, for a container that takes the place of a lost one.
  const files::Inputs inputs_;

  const process::Deadline lifetime_end_;
  std::atomic<process::Deadline> idle_end_;
  std::atomic<End> end_ = End::none;

  std::mutex calls_;  ///< For all that follows.
  std::unique_ptr<run::Sandbox> sandbox_;
  std::optional<session::Conversation> conversation_;
  session::Changes changes_;
  std::string container_lost_;  ///< Why, until a cell has said so.
  bool ran_program_ = false;
  bool told_left_out_ = false;
};

}  // namespace husk
