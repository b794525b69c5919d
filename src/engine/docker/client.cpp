#include "engine/docker/client.hpp"

#include <unistd.h>

#include <fmt/format.h>
#include <husk/units.hpp>

#include <algorithm>
#include <system_error>
#include <thread>

#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::engine::docker {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view label_name = "husk.created";

std::int64_t unix_time() {
  return std::chrono::duration_cast<std::chrono::seconds>(std::chrono::system_clock::now().time_since_epoch())
      .count();
}

}  // namespace

std::unique_ptr<process::Child> start_client(Engine engine, std::vector<std::string> args) {
  if (engine == Engine::kubernetes) {
    throw Error(
        ErrorKind::invalid_input,
        fmt::format("a cluster doesn't build or keep images: set {} to docker or podman for this, and "
                    "push the image to a registry that the cluster can pull from",
                    term("engine")));
  }
  // Not even root can make a file in /proc.
  const bool monitored = dialect_of(engine).litters && (args.at(0) == "run" || args.at(0) == "start") &&
                         access("/proc/self", F_OK) == 0;
  args.emplace(args.begin(), to_string(engine));
  try {
    return std::make_unique<process::Child>(
        process::Command{.argv = std::move(args), .folder = monitored ? "/proc" : ""});
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::no_such_file_or_directory) {
      throw Error(ErrorKind::engine_unavailable,
                  fmt::format("can't start {}: {}", to_string(engine), error.what()));
    }
    throw Error(ErrorKind::engine_unavailable,
                fmt::format("there is no `{}` on PATH: install it, or choose another with {}",
                            to_string(engine), term("engine")));
  }
}

process::Finished ask(Engine engine, std::vector<std::string> args, const process::RunOptions& options) {
  return process::finish(*start_client(engine, std::move(args)), options);
}

std::optional<Error> unreachable(Engine engine, std::string_view complaint) {
  const std::string said = text::lower(complaint);
  const auto error = [&](std::string_view cause, std::string_view remedy) {
    return Error(
        ErrorKind::engine_unavailable,
        fmt::format("{}: {} ({} said: {})", cause, remedy, to_string(engine), text::excerpt(complaint)),
        "engine");
  };
  if (text::contains(said, "permission denied while trying to connect") ||
      text::contains(said, "connect: permission denied")) {
    return error("no permission to use the engine's socket",
                 "join the `docker` group and log in again, or use a rootless engine");
  }
  for (const std::string_view sign :
       {"cannot connect to", "error during connect", "failed to connect to the docker",
        "unable to connect to podman", "unable to resolve docker endpoint", "failed to initialize"}) {
    if (text::contains(said, sign)) return error("the engine isn't answering", dialect_of(engine).when_down);
  }
  return std::nullopt;
}

std::string owner_label() {
  return fmt::format("{}={}", label_name, unix_time());
}

void remove_container(Engine engine, const std::string& name) {
  const process::Deadline deadline = process::after(10s);
  // One call that hangs leaves time for the others.
  const auto in_time = [&] {
    return process::RunOptions{.timeout = std::min<Seconds>(4s, deadline - process::Clock::now())};
  };
  Words remove = dialect_of(engine).remove;
  remove.push_back(name);
  std::string complaint;
  while (!process::passed(deadline)) {
    try {
      // The exit code of `rm` settles nothing: it is 0 for a container that doesn't exist yet, and 1 for one
      // that --rm is already removing.
      const auto removal = ask(engine, remove, in_time());
      if (!removal.err.empty()) complaint = removal.err;
      const auto listing =
          ask(engine, {"ps", "--all", "--filter", "name=" + name, "--format", "table {{.Names}}"}, in_time());
      // Where the caller ignores SIGCHLD there is no status, and the table's heading shows that it is an
      // answer.
      const bool answered = listing.status ? listing.ok() : !listing.killed && !listing.out.empty();
      if (answered && !text::contains(listing.out, name)) return;
      if (unreachable(engine, listing.err)) break;
    } catch (const Error& error) {
      complaint = error.what();  // Descriptors or processes have run out, perhaps only for a moment.
    }
    std::this_thread::sleep_for(50ms);
  }
  throw Error(ErrorKind::cleanup_failed,
              fmt::format("{0} didn't remove the container {1} ({2}): once it answers, run `{0} rm -fv {1}`",
                          to_string(engine), name,
                          complaint.empty() ? "no answer in 10 s" : text::excerpt(complaint)),
              name);
}

void sweep_leftovers(Engine engine) {
  const std::string label = fmt::format(fmt::runtime(dialect_of(engine).label_template), label_name);
  const auto listing =
      ask(engine,
          {"ps", "--all", fmt::format("--filter=label={}", label_name), "--filter=status=created",
           "--filter=status=exited", "--format={{.Names}} " + label},
          {.timeout = 5s});
  // Without --force, so that one which has started since the listing is left alone.
  std::vector<std::string> remove{"rm", "--volumes"};
  for (const std::string_view line : text::split(listing.out, "\n")) {
    const auto words = text::split(line, " ");
    // A user's own container can inherit the label from a committed image, but not the name.
    if (words.size() != 2 || !words[0].starts_with("husk-")) continue;
    const auto created = text::to_integer<std::int64_t>(words[1]);
    if (created && *created < unix_time() - 3600) remove.emplace_back(words[0]);
  }
  if (remove.size() > 2) ask(engine, std::move(remove), {.timeout = 5s});
}

}  // namespace husk::engine::docker
