#include "engine/docker/container.hpp"

#include <fmt/format.h>

#include "engine/docker/client.hpp"
#include "engine/docker/diagnosis.hpp"
#include "engine/docker/hardening.hpp"
#include "engine/docker/seccomp.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::engine::docker {

using namespace std::chrono_literals;

namespace {

std::unique_ptr<process::Child> start_run(Engine engine, const std::string& name, Words args) {
  args.insert(args.begin(), {"run", "--name", name});
  return start_client(engine, std::move(args));
}

}  // namespace

RunningContainer::RunningContainer(ContainerOptions options, std::string name, Words run_args)
    : Attached(start_run(options.engine, name, run_args)),
      options_(std::move(options)),
      name_(std::move(name)),
      run_args_(std::move(run_args)) {}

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

bool RunningContainer::start_over_with(std::string_view guard) {
  if (guard != "seccomp") return false;
  Words args = filter_flags(options_.engine).value_or(Words());
  if (args.empty()) return false;
  remove(5s);
  args.insert(args.end(), run_args_.begin(), run_args_.end());
  name_ = new_container_name();
  attach(start_run(options_.engine, name_, std::move(args)));
  removed_ = false;
  return true;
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
      fmt::format("the container {} ({}{}{})",
                  answered ? "ended before the script's result was known: try again, and see the engine's "
                             "log if it persists"
                           : "didn't start, for a cause that husk doesn't know: see the engine's log",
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

bool RunningContainer::saw_oom_kill(bool suspected) const {
  const auto says = [&](Words args, std::string_view sign) {
    return text::contains(ask(options_.engine, std::move(args), {.timeout = 5s}).out, sign);
  };
  if (says({"container", "inspect", "--format", "{{.State.OOMKilled}}", name_}, "true")) return true;
  // Docker 20.10 sets that only when the container ends.
  return suspected && dialect_of(options_.engine).records_oom &&
         says({"events", "--since", "1", "--until", "0s", "--filter", "container=" + name_, "--format",
               "{{.Action}}"},
              "oom");
}

bool RunningContainer::ran_out_of_memory() const {
  return docker::ran_out_of_memory(options_.engine, name_,
                                   client().signaled() ? std::nullopt : client().status());
}

}  // namespace husk::engine::docker
