#include "engine/kubernetes/watch.hpp"

#include <fmt/format.h>

#include "engine/driver.hpp"
#include "engine/kubernetes/diagnosis.hpp"
#include "json/syntax.hpp"

namespace husk::engine::kubernetes {
namespace {

using namespace std::chrono_literals;

std::string selector_for(const std::string& caller) {
  return fmt::format("--selector={}={}", caller_label, caller);
}

/// Its stdin ends only with the caller, since the destructor kills it first. Its own process group keeps it
/// out of a Ctrl-C. The pause lets a `kubectl create` that was under way finish.
std::unique_ptr<process::Child> start_janitor(const Client& client, const std::string& caller) {
  Words argv = client.command({"delete", "pods", selector_for(caller), "--wait=false"});
  argv.insert(argv.begin(),
              {"/bin/sh", "-c", R"(read -r _; sleep 2; exec "$@" >/dev/null 2>&1)", "husk-janitor"});
  return start_program(std::move(argv));
}

}  // namespace

Watch::Watch(const Client& client)
    : client_(client),
      caller_(new_container_name()),
      janitor_(start_janitor(client, caller_)),
      // A sweep that fails is left for the next one, so nobody asks for this result.
      sweeper_(std::async(std::launch::async, &Client::sweep_once, &client)),
      watcher_(std::async(std::launch::async, &Watch::keep_watching, this)) {}

Watch::~Watch() {
  const std::scoped_lock lock(mutex_);
  closed_.cancel();
  changed_.notify_all();
}

void Watch::follow(const std::string& pod) {
  const std::scoped_lock lock(mutex_);
  pods_.try_emplace(pod);
}

void Watch::forget(const std::string& pod) {
  const std::scoped_lock lock(mutex_);
  pods_.erase(pod);
}

Status Watch::await(const std::string& pod, const std::function<bool(const Status&)>& wanted,
                    process::Deadline deadline) {
  std::unique_lock lock(mutex_);
  const Status& status = pods_.at(pod);
  changed_.wait_until(lock, deadline, [&] { return wanted(status); });
  return status;
}

Status Watch::now(const std::string& pod) {
  const std::scoped_lock lock(mutex_);
  return pods_.at(pod);
}

std::string Watch::refusal() {
  const std::scoped_lock lock(mutex_);
  return refusal_;
}

/// A server ends every watch after a while. Each new one starts with the pods as they are.
void Watch::keep_watching() {
  while (!closed_.cancelled()) {
    std::string unread;
    const auto on_out = [&](std::string_view piece) {
      unread += piece;
      for (std::size_t end = 0; (end = unread.find('\n')) != std::string::npos; unread.erase(0, end + 1))
        take(std::string_view(unread).substr(0, end));
    };
    std::string complaint;
    try {
      complaint = client_
                      .ask({"get", "pods", selector_for(caller_), "--watch", "--output-watch-events",
                            "--output=json"},
                           {.timeout = 1h, .on_out = on_out, .keep = 8192, .cancel = closed_})
                      .err;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): no descriptor was free, or a line was torn
    }
    std::unique_lock lock(mutex_);
    refusal_ = is_refusal(complaint) ? complaint : "";
    changed_.wait_for(lock, 1s, [this] { return closed_.cancelled(); });
  }
}

void Watch::take(std::string_view event) {
  const json::Value parsed = json::parse(event);
  const json::Value& pod = parsed["object"];
  const std::scoped_lock lock(mutex_);
  refusal_.clear();
  const auto found = pods_.find(string_in(pod["metadata"]["name"]));
  if (found == pods_.end()) return;
  Status status = status_of(pod, parsed["type"].is("DELETED"));
  // What first befell a pod is the cause: a deletion follows an eviction, and a sweep follows an end.
  if (!found->second.loss.empty() || found->second.sandbox_ended()) status.loss = found->second.loss;
  found->second = std::move(status);
  changed_.notify_all();
}

}  // namespace husk::engine::kubernetes
