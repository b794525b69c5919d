// The payloads of the frames that make up a job's conversation.
#pragma once

#include <husk/units.hpp>

#include <map>

#include "wire/frame.hpp"

namespace husk::wire {

std::uint64_t microseconds(Seconds span);

/// The guards that the supervisor puts in force itself.
struct Confinement {
  int processes;
  int open_files;
  std::map<std::string, std::string> filters;  ///< The script's seccomp program by machine, to be tried.
};

struct Survey {
  Seconds patience;  ///< How long the supervisor waits for a host that is silent.
  std::vector<std::string> paths;
  std::optional<Confinement> confinement{};

  [[nodiscard]] Fields fields() const;
};

struct Prepare {
  std::string script;
  std::string filter;            ///< The seccomp program.
  std::vector<std::string> env;  ///< As NAME=value.
  std::vector<std::string> preload;
  bool observe;
  bool pooled;
  bool reuse;
  bool from_template;

  [[nodiscard]] Fields fields() const;
};

struct Go {
  std::string script;
  std::vector<std::string> args;
  bool test;
  std::optional<std::string> call;
  bool stdin_follows;  ///< Through a pipe. Otherwise all of it has been sent, and is a file.
  bool merge_output;
  bool buffer_output;  ///< Also if its interpreter was started unbuffered.
  bool live;           ///< Someone waits for the output as it comes.
  double cpus;
  Seconds wall_limit;                 ///< The supervisor ends the job then, whatever the host does.
  std::optional<Seconds> fair_limit;  ///< The same, less the time for which the job was kept waiting.
  std::optional<Seconds> cpu_limit;

  [[nodiscard]] Fields fields() const;
};

struct OpenSession {
  Seconds idle_limit;
  Seconds lifetime;
  std::string filter;  ///< For its programs.

  [[nodiscard]] Fields fields() const;
};

/// From the supervisor, so the constructor rejects what makes no sense.
struct Exit {
  explicit Exit(const Fields& fields);

  std::uint64_t status;  ///< As wait() gives it on Linux.
  bool stopped;          ///< The supervisor killed the script.
  Seconds elapsed;
  Seconds cpu_time;
  Size peak_memory;
  std::optional<std::uint64_t> oom_kills;
  std::optional<Seconds> starved;
  bool thrashing;
  std::string test_state;  ///< "passed", "failed", "unrunnable", or empty if no test reported.
  std::string test_failure;
};

}  // namespace husk::wire
