// All that differs between the command lines of Docker and Podman.
#pragma once

#include <husk/engine.hpp>

#include <string>
#include <vector>

namespace husk::engine::docker {

using Words = std::vector<std::string>;

struct Dialect {
  std::string_view when_down;       ///< The remedy for an engine that doesn't answer.
  std::string_view label_template;  ///< Prints the label "{}" in a listing.
  Words remove;                     ///< Removes a container at once, with its volumes.
  Words hide_resolver;
  Words read_only;
  /// Has `info` print "name=seccomp,profile=NAME" where the engine can filter system calls.
  std::string_view filter_template;
  Words builtin_filter{};   ///< Asks for the filter that the engine ships with.
  bool caps_inodes = true;  ///< It takes the tmpfs option nr_inodes.
  /// Its default RLIMIT_NPROC can be more than it may set.
  bool needs_process_ulimit = false;
  /// It keeps an event for an OOM kill, and can wait for further events.
  bool records_oom = true;
  /// At an OOM kill its monitor makes a file in the client's working directory.
  bool litters = false;

  // For images.
  std::string_view local_prefix{};     ///< What it puts before the name of an image that has no registry.
  std::string_view official_prefix{};  ///< What a short name needs, or it would ask which registry is meant.
  bool quotes_changes = true;          ///< It reads `--change` as a line of a Dockerfile.
  bool exports_to_stdout = true;       ///< Podman opens /dev/stdout anew, which fails on a socket.
  /// It may list an image that it can't inspect, as Docker Desktop does while its machine is asleep.
  bool may_sleep = true;
};

/// Podman's also for Docker, where the `docker` on PATH is Podman by another name.
const Dialect& dialect_of(Engine engine);

}  // namespace husk::engine::docker
