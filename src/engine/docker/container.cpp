#include "engine/docker/container.hpp"

#include <fmt/format.h>

#include "engine/docker/client.hpp"
#include "engine/docker/diagnosis.hpp"
#include "engine/docker/hardening.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::engine::docker {

using namespace std::chrono_literals;

RunningContainer::RunningContainer(ContainerOptions options, std::string name, Words run_args)
    : Attached(start_client(options.engine, std::move(run_args))),
      options_(std::move(options)),
      name_(std::move(name)) {}

RunningContainer::~RunningContainer() {
  try {
    remove(1s);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): see ~Container()
  }
}

std::map<std::string, std::string> RunningContainer::facts() const {
  if (traits_of(options_).shows_limits) return {};
  constexpr const char* limits =
      "memory={{.HostConfig.Memory}} memory_and_swap={{.HostConfig.MemorySwap}} "
      "nano_cpus={{.HostConfig.NanoCpus}} pids={{.HostConfig.PidsLimit}}";
  const auto answer = ask(options_.engine, {"container", "inspect", "--format", limits, name_},
                          {.timeout = options_.start_timeout});
  if (!answer.ok()) {
    throw Error(ErrorKind::sandbox_failed,
                fmt::format("can't inspect the container {}: {}", name_, text::excerpt(answer.err)));
  }
  std::map<std::string, std::string> facts;
  for (const std::string_view word : text::split(answer.out, " \n"))
    facts.emplace(word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
  return facts;
}

Error RunningContainer::explain_end(bool answered) {
  const bool over = await_client(1s);
  if (auto error = unreachable(options_.engine, complaints())) {
    // If the client never got through, there is nothing to remove. It reports a lost connection differently.
    if (!answered && over && !text::contains(complaints(), "error during connect: Post")) removed_ = true;
    return *error;
  }
  if (auto error = answered ? std::nullopt : diagnose_start(options_, complaints())) return *error;
  const auto status = client().status();
  return {
      ErrorKind::sandbox_failed,
      fmt::format("the container {}: try again, and see the engine's log if it persists ({}{}{})",
                  answered ? "ended before the script's result was known" : "didn't start",
                  to_string(options_.engine), status ? fmt::format(" exited with {}", *status) : " stopped",
                  complaints().empty() ? "" : " and said: " + text::excerpt(complaints()))};
}

void RunningContainer::remove(Seconds patience) {
  if (std::exchange(removed_, true)) return;
  // With --rm, the client exits once the container is gone. It prints an error if it lost track of it.
  if (await_client(patience) && client().status() == 0 && !text::contains(text::lower(complaints()), "error"))
    return;
  // The client goes first: it could otherwise still create or start what has just been removed.
  client().kill();
  for (process::Descriptor* stream : {&client().out, &client().err}) stream->close();
  remove_container(options_.engine, name_);
}

bool RunningContainer::ran_out_of_memory() const {
  return docker::ran_out_of_memory(options_.engine, name_,
                                   client().signaled() ? std::nullopt : client().status());
}

}  // namespace husk::engine::docker
