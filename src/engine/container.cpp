#include "engine/container.hpp"

#include <fmt/format.h>

#include <array>

#include "engine/client.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::engine {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kept_complaints = 8192;

std::vector<std::string> run_arguments(const Spec& spec, const std::string& name,
                                       const std::vector<Guard>& guards,
                                       const std::vector<std::string>& python_args) {
  std::vector<std::string> args{"run", "--interactive", "--sig-proxy=false", "--pull",    "never", "--name",
                                name,  "--label",       owner_label(),       "--workdir", "/"};
  if (!spec.runtime.empty()) args.push_back("--runtime=" + spec.runtime);
  for (const Guard& guard : guards) args.insert(args.end(), guard.flags.begin(), guard.flags.end());
  args.insert(args.end(), {"--", spec.image});
  args.insert(args.end(), python_args.begin(), python_args.end());
  return args;
}

/// The causes of a failed start that the user can mend.
std::optional<Error> diagnose_start(const Spec& spec, std::string_view complaints) {
  const std::string said = text::lower(complaints);
  const auto says = [&](auto... signs) { return (text::contains(said, signs) || ...); };
  const auto error = [&](ErrorKind kind, const std::string& message) {
    return Error(kind,
                 fmt::format("{} ({} said: {})", message, to_string(spec.engine), text::excerpt(complaints)));
  };
  const std::string rebuild =
      "use an image with CPython 3.9 or newer as `python3`, or make one with `husk image build`";

  if (says("no such image", "image not known")) {
    return Error(
        ErrorKind::image_unusable,
        fmt::format("there is no image {0}: make it with `husk image build {0}` (add --from-host where "
                    "there is no registry) or husk::build_image(), or pull it yourself",
                    spec.image));
  }
  if (says("invalid reference format", "must be lowercase"))
    return error(ErrorKind::invalid_input, "the image's name isn't valid");
  if (constexpr std::string_view mark = "husk-unusable: "; says(mark)) {
    return Error(ErrorKind::image_unusable,
                 fmt::format("can't use the image {}: {}; {}", spec.image,
                             text::excerpt(complaints.substr(said.find(mark) + mark.size())), rebuild));
  }
  if (says("exec format error"))
    return error(ErrorKind::image_unusable, "the image is for another architecture: " + rebuild);
  if (says("python3") && says("not found", "no such file", "permission denied", "error finding executable")) {
    return error(ErrorKind::image_unusable,
                 fmt::format("the image {} has no Python that can be run: {}", spec.image, rebuild));
  }
  if (says("fatal python error", "syntaxerror"))
    return error(ErrorKind::image_unusable, "the image's Python doesn't start: " + rebuild);
  if (says("unknown runtime", "invalid runtime", "oci runtime \"")) {
    return error(ErrorKind::invalid_input,
                 "the engine has no such runtime: install and register it, or leave out --runtime");
  }
  if (says("range of cpus"))
    return error(ErrorKind::invalid_input, "the engine's host doesn't have that many CPUs: lower --cpus");
  if (says("nanocpus can not be set", "controller `cpu` is not available", "cpu.max")) {
    return error(
        ErrorKind::guard_missing,
        "the script wasn't run. The guard 'cpus' isn't in force: enable the cpu cgroup controller; a "
        "rootless engine needs `Delegate=cpu memory pids` for systemd's user@.service");
  }
  return std::nullopt;
}

}  // namespace

Container::Container(Spec spec, const std::vector<Guard>& guards, const std::vector<std::string>& python_args)
    : spec_(std::move(spec)),
      name_(new_container_name()),
      client_(start_client(spec_.engine, run_arguments(spec_, name_, guards, python_args))) {}

Container::~Container() {
  try {
    remove(1s);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): see the declaration
  }
}

void Container::read_complaints() {
  if (!process::read_some(client_->err.get(), complaints_)) client_->err.close();
  complaints_.erase(0, complaints_.size() - std::min(complaints_.size(), kept_complaints));
}

bool Container::await_client(Seconds patience) {
  const process::Deadline deadline = process::after(patience);
  client_->close_input();
  // The engine can't end a container while its output is backed up, so that is read and dropped.
  while ((client_->out || client_->err) && !process::passed(deadline)) {
    std::array watched{pollfd{client_->out.get(), POLLIN, 0}, pollfd{client_->err.get(), POLLIN, 0}};
    process::wait_for(watched, deadline);
    std::string dropped;
    if (watched[0].revents != 0 && !process::read_some(client_->out.get(), dropped)) client_->out.close();
    if (watched[1].revents != 0) read_complaints();
  }
  return client_->wait(deadline);
}

Error Container::explain_end(bool answered) {
  const bool ended = await_client(1s);
  if (auto error = unreachable(spec_.engine, complaints_)) {
    // If the client never got through, there is nothing to remove. It reports a lost connection differently.
    if (!answered && ended && !text::contains(complaints_, "error during connect: Post")) removed_ = true;
    return *error;
  }
  if (auto error = answered ? std::nullopt : diagnose_start(spec_, complaints_)) return *error;
  const auto status = client_->status();
  return {ErrorKind::sandbox_failed,
          fmt::format("the container {}: try again, and see the engine's log if it persists ({}{}{})",
                      answered ? "ended before the script's result was known" : "didn't start",
                      to_string(spec_.engine), status ? fmt::format(" exited with {}", *status) : " stopped",
                      complaints_.empty() ? "" : " and said: " + text::excerpt(complaints_))};
}

std::string Container::inspect(std::string_view format, process::Deadline deadline) const {
  const auto answer = ask(spec_.engine, {"container", "inspect", "--format", std::string(format), name_},
                          {.timeout = deadline - process::Clock::now()});
  if (!answer.ok()) {
    throw Error(ErrorKind::sandbox_failed,
                fmt::format("can't inspect the container {}: {}", name_, text::excerpt(answer.err)));
  }
  return answer.out;
}

void Container::remove(Seconds patience) {
  if (std::exchange(removed_, true)) return;
  // With --rm, the client exits once the container is gone. It prints an error if it lost track of it.
  if (await_client(patience) && client_->status() == 0 && !text::contains(text::lower(complaints_), "error"))
    return;
  // The client goes first: it could otherwise still create or start what has just been removed.
  client_->kill();
  for (process::Descriptor* stream : {&client_->out, &client_->err}) stream->close();
  remove_container(spec_.engine, name_);
}

bool Container::ran_out_of_memory() const {
  // The engine replays its recent events and then waits for more, so this stops at the container's last one.
  // An end time would depend on the engine's clock agreeing with ours.
  std::string events;
  const CancelToken seen_all;
  const auto on_out = [&](std::string_view piece) {
    events += piece;
    if (text::contains(events, "oom") || text::contains(events, "destroy")) seen_all.cancel();
  };
  ask(spec_.engine, {"events", "--since", "1", "--filter", "container=" + name_, "--format", "{{.Action}}"},
      {.timeout = 2s, .on_out = on_out, .cancel = seen_all});
  return text::contains(events, "oom");
}

}  // namespace husk::engine
