#include "engine/kubernetes/pod.hpp"

#include <fmt/format.h>

#include <thread>

#include "engine/docker/diagnosis.hpp"
#include "engine/kubernetes/diagnosis.hpp"
#include "engine/kubernetes/manifest.hpp"
#include "json/syntax.hpp"
#include "text/printable.hpp"

namespace husk::engine::kubernetes {

using namespace std::chrono_literals;

Pod::Pod(const Client& client, std::shared_ptr<Watch> watch, ContainerOptions options, Launch launch,
         std::function<bool()> take_turn)
    : Attached(nullptr),
      kubectl_(client),
      watch_(std::move(watch)),
      options_(std::move(options)),
      launch_(std::move(launch)),
      take_turn_(std::move(take_turn)) {
  watch_->follow(name_);
}

Pod::~Pod() {
  try {
    remove(1s);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): see ~Container()
  }
  watch_->forget(name_);
}

std::size_t Pod::send(std::string_view bytes) {
  if (stage_ == Stage::attached) return Attached::send(bytes);
  return failure_ ? bytes.size() : 0;
}

bool Pod::ended() const {
  return stage_ == Stage::attached ? Attached::ended() : failure_.has_value();
}

bool Pod::wait(Interest interest, process::Deadline deadline, std::string& received) {
  if (stage_ != Stage::attached) {
    try {
      if (!failure_) advance(deadline);
    } catch (const Error& error) {
      failure_ = error;
    }
    return false;
  }
  const bool readable = Attached::wait(interest, deadline, received);
  // The stream to a node that is lost can stay open and silent.
  if (received.empty() && !watch_->now(name_).loss.empty()) cut_stream();
  return readable;
}

void Pod::advance(process::Deadline deadline) {
  if (stage_ == Stage::queued) {
    if (!take_turn_()) return std::this_thread::sleep_until(deadline);
    creation_ = std::async(std::launch::async, [this] {
      return kubectl_.ask({"create", "--filename=-", "--validate=false", "--output=json"},
                          {.timeout = options_.start_timeout,
                           .input = process::input_of(manifest(options_, launch_, name_, watch_->caller())),
                           .cancel = stop_creation_});
    });
    stage_ = Stage::creating;
  } else if (stage_ == Stage::creating) {
    if (creation_.wait_until(deadline) == std::future_status::ready) take_answer(creation_.get());
  } else {
    await_start(deadline);
  }
}

void Pod::take_answer(const process::Finished& answer) {
  // Warnings go to stderr, so where the status was lost only the answer tells.
  const bool created = !answer.killed && answer.status.value_or(0) == 0 && !answer.out.empty();
  may_exist_ = created || !came_to_nothing(answer.err);
  if (!created) throw diagnose_call("create a pod", answer.err);
  try {
    additions_ = additions_to(json::parse(answer.out));
  } catch (const Error&) {
    throw diagnose_call("read the pod that was created", answer.out);
  }
  stage_ = Stage::starting;
}

void Pod::await_start(process::Deadline deadline) {
  const Status status = watch_->await(name_, &Status::running, deadline);
  if (const auto error = diagnose_pod(options_, name_, status)) throw Error(*error);
  if (const std::string refusal = watch_->refusal(); !refusal.empty())
    throw diagnose_call("watch pods", refusal);
  if (status.running) {
    Words args{"exec", "--stdin", name_, fmt::format("--container={}", relay_container), "--"};
    for (std::string& word : relay_command(options_.start_timeout)) args.push_back(std::move(word));
    attach(kubectl_.start(args));
    stage_ = Stage::attached;
  } else if (!status.unschedulable.empty() && options_.start_timeout <= ContainerOptions().start_timeout) {
    // Pods that have just ended may be about to make room.
    last_chance_ = last_chance_.value_or(process::after(3s));
    if (process::passed(*last_chance_)) throw diagnose_delay(options_, name_, status);
  }
}

std::map<std::string, std::string> Pod::facts() const {
  return {{"additions", additions_}};
}

std::optional<Error> Pod::explain_delay() const {
  if (stage_ == Stage::creating)
    return diagnose_call("create a pod", "Unable to connect to the server in time");
  return diagnose_delay(options_, name_, watch_->now(name_));
}

Error Pod::explain_end(bool answered) {
  if (failure_) return *failure_;
  await_client(1s);
  if (is_refusal(complaints())) return diagnose_call("reach the pod", complaints());
  if (auto error = answered ? std::nullopt : docker::diagnose_start(options_, complaints())) return *error;
  // A relay that ends well has seen the supervisor die. The kubelet takes a few seconds to say of what.
  const bool supervisor_died = client().status().value_or(0) == 0 && complaints().empty();
  const Status status = watch_->await(
      name_, [](const Status& now) { return now.sandbox_ended() || !now.loss.empty(); },
      process::after(supervisor_died ? 10s : 2s));
  if (auto error = answered && status.loss.empty() ? std::nullopt : diagnose_pod(options_, name_, status))
    return *error;
  return {ErrorKind::sandbox_failed,
          fmt::format("the stream from the pod {} on the node {} ended before the script's result was known: "
                      "try again{}",
                      name_, text::printable(status.node),
                      complaints().empty() ? "" : " (kubectl said: " + text::excerpt(complaints()) + ")")};
}

void Pod::abandon() {
  if (stage_ == Stage::attached) Attached::abandon();
}

void Pod::cut_stream() {
  client().kill();
  for (process::Descriptor* stream : {&client().out, &client().err}) stream->close();
}

void Pod::remove(Seconds patience) {
  if (creation_.valid()) {
    // Killing a `create` at once could leave its request to arrive after the deletion.
    if (creation_.wait_for(2s) != std::future_status::ready) stop_creation_.cancel();
    may_exist_ = !came_to_nothing(creation_.get().err);
  }
  if (stage_ == Stage::attached) {
    await_client(patience);  // The end of its stdin stops a pod seconds sooner than a deletion does.
    cut_stream();
  }
  if (std::exchange(may_exist_, false)) kubectl_.remove(name_);
}

bool Pod::ran_out_of_memory() const {
  return watch_->now(name_).killed_for_memory();
}

}  // namespace husk::engine::kubernetes
