#include "engine/docker/container.hpp"

#include <fmt/format.h>

#include <array>

#include "engine/docker/client.hpp"
#include "engine/docker/diagnosis.hpp"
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
    const bool deserted = client_->deserted();
    process::wait_for(watched, process::next_check(deadline));
    if (deserted && watched[0].revents == 0 && watched[1].revents == 0) break;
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
  return engine::ran_out_of_memory(spec_, name_, client_->signaled() ? std::nullopt : client_->status());
}

}  // namespace husk::engine
