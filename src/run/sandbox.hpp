#pragma once

#include <husk/result.hpp>

#include "engine/evidence.hpp"
#include "run/job.hpp"
#include "run/link.hpp"
#include "run/seam.hpp"

namespace husk::run {

/// Thrown by a wait that was cancelled before the script's release.
struct Cancelled : std::exception {};

/// An interpreter that is started ahead of its job.
struct Preparation {
  std::string script{default_script_name};
  std::map<std::string, std::string> env{};
  bool observe = false;
  bool watch_files = true;
  std::vector<std::string> preload{};
  bool pooled = false;  ///< It may wait for a job without end.
  bool reuse = false;   ///< The supervisor prepares another like it after each job.
};

/// One container and the conversation with its supervisor. For one thread at a time.
class Sandbox {
 public:
  /// Starts the container, and doesn't wait for it.
  Sandbox(const engine::Spec& spec, Seconds start_timeout, Seam seam = {});

  [[nodiscard]] const std::string& name() const { return container_.name(); }

  /// Waits for the supervisor, and says which guards are in force. run() does this if nobody has.
  const std::vector<engine::Finding>& survey(const std::function<bool()>& cancelled);

  /// Refuses a container that lacks a guard, and has an interpreter waiting. run() does this if nobody has,
  /// or if the one that waits wouldn't run the job exactly as a new one would.
  void prepare(Preparation preparation, const std::function<bool()>& cancelled);

  Result run(Job& job);

  /// After a job in a reused container: waits for the wipe. False if the container must be retired.
  bool renew(const std::function<bool()>& cancelled);

  /// While it waits for a job: false once it has died.
  bool alive();

  /// Throws cleanup_failed.
  void remove();

  /// Removes the container after `error`, and throws that, or cleanup_failed with both messages.
  [[noreturn]] void remove_and_throw(const Error& error);

 private:
  [[nodiscard]] bool suits(const Job& job) const;
  void upload(const Job& job);
  void upload_from_disk(const files::Input& input, const std::function<bool()>& cancelled);
  Result execute(Job& job);

  /// Throws cleanup_failed, which also has the message of `error` if there was one.
  void remove_after(const std::optional<Error>& error);

  /// Waits until the backlog is at most `most`.
  void flush(std::size_t most, const std::function<bool()>& cancelled);
  wire::Fields expect(wire::Type type, const std::function<bool()>& cancelled);
  void wait(process::Deadline deadline, const std::function<bool()>& cancelled);

  engine::Spec spec_;
  Seconds start_timeout_;
  Seam seam_;
  engine::Container container_;
  Link link_;
  std::vector<engine::Finding> findings_;
  std::string machine_;
  bool can_notify_ = false;  ///< The kernel can ask the supervisor about a call.
  std::optional<Preparation> prepared_;
  std::string preloaded_;  ///< Top-level modules, separated by spaces.
  bool answered_ = false;
  Seconds patience_;  ///< How long the container gets to go by itself.
};

/// detonate(), with a seam.
Result detonate(Script script, const Options& options, const Seam& seam = {});

}  // namespace husk::run
