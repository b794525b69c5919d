#pragma once

#include <husk/options.hpp>
#include <husk/result.hpp>

#include "engine/evidence.hpp"
#include "process/patience.hpp"
#include "run/link.hpp"
#include "run/overrides.hpp"
#include "run/task.hpp"

namespace husk::run {

/// Thrown by a wait that was cancelled before the script's release.
struct Cancelled : std::exception {};

/// An interpreter that is started ahead of its job.
struct Preparation {
  std::string script = Job().name;
  std::map<std::string, std::string> env{};
  bool observe = false;
  bool watch_files = true;
  std::vector<std::string> preload{};
  bool pooled = false;  ///< It may wait for a job without end.
  bool reuse = false;   ///< The supervisor prepares another like it after each job.

  bool operator==(const Preparation&) const = default;
};

/// In a cluster, a pool's container is replaced once it has less than this left.
inline constexpr Seconds longest_pooled_use = std::chrono::hours(24);

/// The conversation with one container's supervisor. For one thread at a time.
class Sandbox {
 public:
  /// Starts the container, and doesn't wait for it. In a cluster it lasts only a little longer than `use`.
  Sandbox(const engine::Driver& driver, ContainerOptions options, Overrides overrides = {},
          Seconds use = 2 * longest_pooled_use);

  /// Whether it can be used for so long from now.
  [[nodiscard]] bool lasts(Seconds use) const;

  [[nodiscard]] const std::string& name() const { return container_->name(); }

  /// Waits for the supervisor, and says which guards are in force. run() does this if nobody has.
  const std::vector<engine::Finding>& survey(const std::function<bool()>& cancelled);

  /// Refuses a container that lacks a guard, and has an interpreter waiting. run() does this if nobody has,
  /// or if the one that waits wouldn't run the job exactly as a new one would.
  void prepare(const Preparation& preparation, const std::function<bool()>& cancelled);

  /// How a pool's waiting interpreters are prepared.
  [[nodiscard]] const std::optional<Preparation>& prepared() const { return prepared_; }

  Result run(Task& task) { return run(task, false); }

  /// In a pool's container: has further interpreters prepared that suit this job.
  Result run_one_of_many(Task& task) { return run(task, true); }

  /// After a job: waits for the wipe. False if the container isn't reused, or must be retired.
  bool renew(const std::function<bool()>& cancelled);

  /// While it waits for a job: false once it has died, or has too little of its life left.
  bool alive();

  /// Throws cleanup_failed, which also has the message of `cause` if there was one.
  void remove(const std::optional<Error>& cause = {});

  /// remove() has failed.
  [[nodiscard]] bool left_behind() const { return left_behind_; }

  // For a session, which leads the conversation by itself once the sandbox is prepared.

  [[nodiscard]] Link& link() { return link_; }
  /// Waits until little is left to send.
  void flush(const std::function<bool()>& cancelled);
  [[nodiscard]] bool can_notify() const { return can_notify_; }
  /// The seccomp program for a process that isn't observed.
  [[nodiscard]] std::string plain_filter() const { return filter_of(seccomp::deny_list(), machine_); }
  [[nodiscard]] Error explain_end() { return container_->explain_end(true); }
  /// After a process has failed: whether that was for lack of memory, where only the engine can tell.
  [[nodiscard]] bool engine_saw_oom() const {
    return !traits_.shows_oom_kills && container_->saw_oom_kill(true);
  }
  /// After remove().
  [[nodiscard]] bool ran_out_of_memory() const { return container_->ran_out_of_memory(); }
  void abandon() { container_->abandon(); }
  /// Has remove() use force at once.
  void give_up() { time_to_go_ = {}; }

 private:
  void greet();
  [[nodiscard]] std::string filter_of(std::vector<seccomp::Rule> rules, std::string_view machine) const;
  void examine(const std::function<bool()>& cancelled);
  Result run(Task& task, bool one_of_many);
  void prepare_for(const Task& task, bool one_of_many, const std::function<bool()>& cancelled);
  [[nodiscard]] bool shadows_preloaded(const Task& task) const;
  Result execute(Task& task, bool stdin_sent);

  wire::Fields expect(wire::Type type, const std::function<bool()>& cancelled);
  void wait(process::Patience& patience, const std::function<bool()>& cancelled);

  const ContainerOptions options_;
  const engine::Traits traits_;
  const Overrides overrides_;
  const process::Deadline use_ends_;
  const std::unique_ptr<engine::Container> container_;
  Link link_;
  std::vector<engine::Finding> findings_;
  std::string machine_;
  bool can_notify_ = false;  ///< The kernel can ask the supervisor about a call.
  std::optional<Preparation> prepared_;
  std::string preloaded_;  ///< Top-level modules, separated by spaces.
  bool renames_ = false;   ///< The waiting interpreter can run a script of any name.
  bool answered_ = false;
  bool left_behind_ = false;
  Seconds time_to_go_;  ///< How long the container gets to go by itself.
};

/// run_job(), on any engine and with overrides.
Result run_alone(Task& task, const engine::Driver& driver, const ContainerOptions& container,
                 const Overrides& overrides = {});

/// The public calls, with overrides.
Result run_job(Job job, const ContainerOptions& container, Handles handles, const Overrides& overrides);
Result detonate(Job script, const Options& options, const Overrides& overrides = {});

}  // namespace husk::run
