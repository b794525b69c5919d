#include "engine/kubernetes/client.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <system_error>
#include <thread>

#include "engine/kubernetes/diagnosis.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::engine::kubernetes {
namespace {

using namespace std::chrono_literals;

Words pinning_flags(std::string name_space) {
  const auto current = process::finish(
      *start_program({"kubectl", "config", "view", "--minify", "--output",
                      R"(jsonpath={.current-context}{"\n"}{.contexts[0].context.namespace})"}));
  Words flags;
  if (const auto lines = text::split(current.out, "\n"); current.ok() && !lines.empty()) {
    flags.push_back(fmt::format("--context={}", lines[0]));
    if (name_space.empty()) name_space = lines.size() > 1 ? lines[1] : "default";
  } else if (std::getenv("KUBERNETES_SERVICE_HOST") == nullptr) {  // NOLINT(concurrency-mt-unsafe)
    // Outside a pod, kubectl would go on to try a port of this machine.
    throw Error(ErrorKind::engine_unavailable,
                fmt::format("kubectl has no current context: set KUBECONFIG, or choose one with `kubectl "
                            "config use-context` (kubectl said: {})",
                            text::excerpt(current.err)),
                "engine");
  }
  if (!name_space.empty()) flags.push_back("--namespace=" + name_space);
  return flags;
}

}  // namespace

std::int64_t unix_time() {
  return std::chrono::duration_cast<std::chrono::seconds>(std::chrono::system_clock::now().time_since_epoch())
      .count();
}

std::unique_ptr<process::Child> start_program(Words argv) {
  const std::string program = argv.at(0);
  try {
    return std::make_unique<process::Child>(process::Command{.argv = std::move(argv)});
  } catch (const std::system_error& error) {
    throw Error(ErrorKind::engine_unavailable,
                error.code() == std::errc::no_such_file_or_directory
                    ? fmt::format("there is no `{}` on PATH: install it, or choose another {}", program,
                                  term("engine"))
                    : fmt::format("can't start {}: {}", program, error.what()));
  }
}

Words Client::command(const Words& args) const {
  const std::scoped_lock lock(mutex_);
  if (!flags_) flags_ = pinning_flags(namespace_);
  Words argv{"kubectl"};
  argv.insert(argv.end(), flags_->begin(), flags_->end());
  argv.insert(argv.end(), args.begin(), args.end());
  return argv;
}

std::unique_ptr<process::Child> Client::start(const Words& args) const {
  return start_program(command(args));
}

process::Finished Client::ask(const Words& args, const process::RunOptions& options) const {
  return process::finish(*start(args), options);
}

void Client::remove(const std::string& pod) const {
  const process::Deadline deadline = process::after(10s);
  std::string complaint;
  for (auto pause = 250ms; !process::passed(deadline); pause *= 2) {
    try {
      // The pod has no grace period, so the object goes at once, also if its node is lost.
      const auto removal = ask({"delete", "pod", pod, "--ignore-not-found", "--wait=false"},
                               {.timeout = deadline - process::Clock::now()});
      if (removal.ok()) return;
      if (!removal.err.empty()) complaint = removal.err;
      if (is_refusal(complaint)) break;
    } catch (const Error& error) {
      complaint = error.what();  // Descriptors or processes have run out, perhaps only for a moment.
    }
    std::this_thread::sleep_until(std::min(deadline, process::after(pause)));
  }
  throw Error(ErrorKind::cleanup_failed,
              fmt::format("the cluster didn't remove the pod {} ({}): {}, and run `{}`", pod,
                          complaint.empty() ? "no answer in 10 s" : text::excerpt(complaint),
                          is_refusal(complaint) ? "get the permission" : "wait until it answers",
                          fmt::join(command({"delete", "pod", pod}), " ")),
              pod);
}

void Client::sweep() const {
  swept_ = true;
  const auto listing = ask(
      {"get", "pods", fmt::format("--selector={}", caller_label), "--field-selector=status.phase!=Running",
       "--output",
       R"(jsonpath={range .items[*]}{.metadata.name} {.status.phase} {.metadata.labels.husk\.start-by}{"\n"}{end})"},
      {.timeout = 5s});
  Words remove{"delete", "pods", "--ignore-not-found", "--wait=false"};
  const std::size_t without_names = remove.size();
  for (const std::string_view line : text::split(listing.out, "\n")) {
    const auto words = text::split(line, " ");
    if (words.size() != 3 || !words[0].starts_with("husk-")) continue;
    // A caller that is alive has had the last status of a pod that ended from its watch. The hour is for
    // clocks that differ.
    const bool ended = words[1] == "Succeeded" || words[1] == "Failed";
    const auto start_by = text::to_integer<std::int64_t>(words[2]);
    if (ended || (words[1] == "Pending" && start_by && *start_by < unix_time() - 3600))
      remove.emplace_back(words[0]);
  }
  if (remove.size() > without_names) std::ignore = ask(remove, {.timeout = 5s});
}

void Client::sweep_once() const {
  if (!swept_) sweep();
}

Words Client::list(const std::string& selector) const {
  const auto listing =
      ask({"get", "pods", "--selector=" + selector, "--output=jsonpath={.items[*].metadata.name}"});
  if (!listing.ok()) throw diagnose_call("list husk's pods", listing.err);
  const auto names = text::split(listing.out, " \n");
  return {names.begin(), names.end()};
}

}  // namespace husk::engine::kubernetes
