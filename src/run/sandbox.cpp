#include "run/sandbox.hpp"

#include <fcntl.h>

#include <fmt/format.h>

#include "guest/bundle.hpp"
#include "guest/source.hpp"
#include "observe/instructions.hpp"
#include "run/execution.hpp"
#include "seccomp/watched_calls.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::run {
namespace {

using namespace std::chrono_literals;
using wire::Type;

constexpr std::size_t chunk = KiB(64).bytes;
// With no script running there is no hurry, and force is what can miss a container that is being created.
constexpr Seconds idle_patience = 5s;

std::vector<engine::Guard> guards_for(const engine::Spec& spec, const Seam& seam) {
  auto guards = engine::hardening(spec);
  if (seam.edit_guards) seam.edit_guards(guards);
  return guards;
}

/// Letting a call go on after a notification came with Linux 5.5.
bool can_notify(std::string_view release) {
  const auto parts = text::split(release, ".-");
  return parts.size() > 1 && std::pair(text::to_integer<int>(parts[0]).value_or(0),
                                       text::to_integer<int>(parts[1]).value_or(0)) >= std::pair(5, 5);
}

std::string filter_for(std::string_view machine, std::vector<seccomp::Rule> rules, const Seam& seam) {
  if (seam.edit_filter) seam.edit_filter(rules);
  std::string hex;
  for (const char byte : seccomp::compile_filter(rules, machine))
    hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return hex;
}

}  // namespace

Sandbox::Sandbox(const engine::Spec& spec, Seconds start_timeout, Seam seam)
    : spec_(spec),
      start_timeout_(start_timeout),
      seam_(std::move(seam)),
      container_(spec, guards_for(spec, seam_),
                 {"-I", "-S", "-c", std::string(guest::source("bootstrap.py"))}),
      link_(container_),
      patience_(idle_patience) {
  const std::string bundle = guest::bundle(seam_.edit_guest);
  link_.send_raw(fmt::format("{:08}{}", bundle.size(), bundle));
  wire::Fields request;
  request.add("patience_ms", static_cast<std::uint64_t>(start_timeout.count() * 1000) + 1000);
  for (const std::string& path : engine::evidence_files()) request.add("path", path);
  link_.send(Type::survey, request.encode());
}

const std::vector<engine::Finding>& Sandbox::survey(const std::function<bool()>& cancelled) {
  if (!findings_.empty()) return findings_;
  const wire::Fields inside = expect(Type::facts, cancelled);
  wire::Fields inspected;
  if (spec_.gvisor()) {
    std::string words = container_.inspect(engine::inspected_facts, process::after(start_timeout_));
    std::ranges::replace_if(words, [](char c) { return c == ' ' || c == '\n'; }, '\0');
    inspected = wire::Fields(words);
  }
  machine_ = inside.text("machine");
  can_notify_ = !spec_.gvisor() && can_notify(inside.find("release").value_or(""));
  findings_ = engine::examine(spec_, [&](std::string_view name) {
    return inspected.find(name) ? inspected.find(name) : inside.find(name);
  });
  return findings_;
}

Result Sandbox::run(Job& job) {
  Result result;
  try {
    if (!suits(job))
      prepare({job.script.name, job.options.env, job.options.observe, job.options.watch_files},
              [&] { return job.cancelled(); });
    upload(job);
    result = execute(job);
  } catch (const Cancelled&) {
    result.outcome = Outcome::cancelled;
    patience_ = 1500ms;
  }
  if (job.options.test) result.test_finished = result.test_finished.value_or(false);
  result.left_out = job.inputs.left_out;
  return result;
}

void Sandbox::prepare(Preparation preparation, const std::function<bool()>& cancelled) {
  survey(cancelled);
  if (seam_.check_guards) engine::require_guards(spec_, findings_);
  wire::Fields request;
  const bool watched = preparation.observe && can_notify_;
  const auto rules = watched ? seccomp::watching_rules(preparation.watch_files) : seccomp::deny_list();
  request.add("script", preparation.script).add("filter", filter_for(machine_, rules, seam_));
  request.add("observe", preparation.observe ? "1" : "0");
  if (watched)
    observe::describe_calls(request, machine_, preparation.watch_files, observe::Homes(preparation.env));
  request.add("pooled", preparation.pooled ? "1" : "0").add("reuse", preparation.reuse ? "1" : "0");
  // gVisor can't keep a job out of a process of the same user, so there each job's interpreter is a new one.
  request.add("template", preparation.reuse && !spec_.gvisor() ? "1" : "0");
  for (const std::string& entry : script_environment(spec_, preparation.env)) request.add("env", entry);
  for (const std::string& module : preparation.preload) request.add("preload", module);
  link_.send(Type::prepare, request.encode());
  const wire::Fields ready = expect(Type::ready, cancelled);
  if (!preparation.pooled) return;
  preloaded_ = ready.text("preloaded");
  prepared_ = std::move(preparation);
}

bool Sandbox::suits(const Job& job) const {
  if (!prepared_ || prepared_->script != job.script.name || prepared_->env != job.options.env ||
      prepared_->observe != job.options.observe || prepared_->watch_files != job.options.watch_files)
    return false;
  // A preloaded module would win over the job's own file of that name, which may be on a PYTHONPATH too.
  const auto modules = text::split(preloaded_, " ");
  const bool on_path = job.options.env.contains("PYTHONPATH");
  return std::ranges::none_of(job.inputs.entries, [&](const auto& entry) {
    const std::string_view name =
        std::string_view(entry.first).substr(on_path ? entry.first.rfind('/') + 1 : 0);
    const bool importable =
        entry.second.kind == files::Input::Kind::folder || name.ends_with(".py") || name.ends_with(".pyc");
    return importable && std::ranges::count(modules, name.substr(0, name.rfind(".py"))) > 0;
  });
}

bool Sandbox::renew(const std::function<bool()>& cancelled) {
  try {
    expect(Type::ready, cancelled);
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool Sandbox::alive() {
  try {
    link_.pump(process::Clock::now());
    // An idle supervisor speaks only to say that it has failed.
    return !link_.ended() && !link_.next();
  } catch (const Error&) {
    return false;
  }
}

void Sandbox::upload(const Job& job) {
  const std::function<bool()> cancelled = [&] { return job.cancelled(); };
  for (const auto& [name, input] : job.inputs.entries) {
    if (input.kind == files::Input::Kind::folder) {
      link_.send(Type::folder, name);
      continue;
    }
    link_.send(Type::file, wire::Fields().add("name", name).add("size", input.size).encode());
    if (input.kind == files::Input::Kind::disk) upload_from_disk(input, cancelled);
    for (std::size_t offset = 0; offset < input.content.size(); offset += chunk) {
      link_.send(Type::data, input.content.substr(offset, chunk));
      flush(chunk, cancelled);
    }
  }
  flush(chunk, cancelled);
  if (cancelled()) throw Cancelled();
}

void Sandbox::upload_from_disk(const files::Input& input, const std::function<bool()>& cancelled) {
  const process::Descriptor file(open(input.path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  for (std::uint64_t left = input.size; left > 0;) {
    std::string piece;
    process::read_some(file.get(), piece, static_cast<std::size_t>(std::min<std::uint64_t>(left, chunk)));
    if (piece.empty()) {
      throw Error(ErrorKind::invalid_input, text::quote(input.path.string()) +
                                                " shrank or vanished while it was being sent: try again");
    }
    left -= piece.size();
    link_.send(Type::data, piece);
    flush(chunk, cancelled);
  }
}

Result Sandbox::execute(Job& job) {
  patience_ = 0s;
  Execution execution(link_, job);
  Ending& ending = execution.ending;
  std::optional<Error> breakdown;
  if (execution.run()) {
    patience_ = idle_patience;
  } else {
    if (link_.ended()) breakdown = container_.explain_end(true);
    // A script that used up the memory can take its supervisor with it, and under gVisor always does.
    if (!ending.cancelled && (breakdown || !ending.exit)) {
      remove_after(breakdown);
      ending.engine_saw_oom = container_.ran_out_of_memory();
    }
  }
  Result& result = execution.result;
  const bool explained = conclude(ending, job.options.timeout, result);
  // An ordinary end counts only if all that belongs to it has arrived.
  const bool ordinary = result.outcome == Outcome::exited || result.outcome == Outcome::signaled;
  if (!explained || (ordinary && patience_ == 0s)) {
    throw breakdown ? *breakdown
                    : Error(ErrorKind::sandbox_failed,
                            "the container stopped answering while it sent the script's files: try again");
  }
  if (patience_ == 0s) job.returned.cut_off();
  if (job.options.observe) result.report = job.recorder.finish(can_notify_, ending.exit.has_value());
  job.returned.move_into(result);
  return std::move(result);
}

void Sandbox::flush(std::size_t most, const std::function<bool()>& cancelled) {
  const process::Deadline deadline = process::after(start_timeout_);
  while (link_.backlog() > most) {
    wait(deadline, cancelled);
    if (const auto frame = link_.next()) {
      if (frame->type == Type::failure) throw_failure(*frame);
      wire::reject("a frame out of order");
    }
  }
}

wire::Fields Sandbox::expect(Type type, const std::function<bool()>& cancelled) {
  const process::Deadline deadline = process::after(start_timeout_);
  while (true) {
    if (const auto frame = link_.next()) {
      answered_ = true;
      if (frame->type == Type::failure) throw_failure(*frame);
      if (frame->type != type) wire::reject("a frame out of order");
      return wire::Fields(frame->payload);
    }
    wait(deadline, cancelled);
  }
}

void Sandbox::wait(process::Deadline deadline, const std::function<bool()>& cancelled) {
  if (cancelled()) throw Cancelled();
  if (link_.ended()) throw container_.explain_end(answered_);
  if (process::passed(deadline)) {
    patience_ = 0s;
    throw Error(ErrorKind::sandbox_failed,
                fmt::format("the container wasn't ready after {:g} s: see whether the engine is overloaded "
                            "or stuck, or raise --start-timeout",
                            start_timeout_.count()));
  }
  link_.pump(process::next_check(deadline));
}

void Sandbox::remove() {
  container_.remove(patience_);
}

void Sandbox::remove_after(const std::optional<Error>& error) {
  try {
    remove();
  } catch (const Error& second) {
    if (!error) throw;
    throw Error(ErrorKind::cleanup_failed, fmt::format("{}. Before that: {}", second.what(), error->what()));
  }
}

void Sandbox::remove_and_throw(const Error& error) {
  remove_after(error);
  throw error;
}

}  // namespace husk::run
