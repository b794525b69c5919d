#include "run/sandbox.hpp"

#include <unistd.h>

#include <fmt/format.h>

#include "engine/guards.hpp"
#include "guest/bundle.hpp"
#include "guest/source.hpp"
#include "observe/instructions.hpp"
#include "run/environment.hpp"
#include "run/execution.hpp"
#include "run/failure.hpp"
#include "run/upload.hpp"
#include "seccomp/watched_calls.hpp"
#include "text/strings.hpp"

namespace husk::run {
namespace {

using namespace std::chrono_literals;
using wire::Type;

// With no script running there is no hurry, and force is what can miss a container that is being created.
constexpr Seconds idle_time_to_go = 5s;

// What a container's life has on top of its use: for files on their way, and for a caller that is paused.
constexpr Seconds spare_life = 1h;

/// Letting a call go on after a notification came with Linux 5.5.
bool notifies_in(std::string_view release) {
  const auto parts = text::split(release, ".-");
  return parts.size() > 1 && std::pair(text::to_integer<int>(parts[0]).value_or(0),
                                       text::to_integer<int>(parts[1]).value_or(0)) >= std::pair(5, 5);
}

}  // namespace

Sandbox::Sandbox(const engine::Driver& driver, ContainerOptions options, Overrides overrides, Seconds use)
    : options_(std::move(options)),
      traits_(driver.traits(options_)),
      overrides_(std::move(overrides)),
      use_ends_(process::after(use + options_.start_timeout)),
      container_(driver.start(options_, {{"-I", "-S", "-c", std::string(guest::source("bootstrap.py"))},
                                         overrides_.group,
                                         overrides_.edit_guards,
                                         use + options_.start_timeout + spare_life})),
      link_(*container_),
      time_to_go_(idle_time_to_go) {
  greet();
}

void Sandbox::greet() {
  answered_ = false;
  const std::string bundle = guest::bundle(overrides_.edit_guest);
  link_.send_raw(fmt::format("{:08}{}", bundle.size(), bundle));
  wire::Survey survey{options_.start_timeout + 1s, engine::evidence_files()};
  if (traits_.confines_itself) {
    survey.confinement = {options_.pids, engine::max_open_files, {}};
    for (const char* machine : {"x86_64", "aarch64"})
      survey.confinement->filters[machine] = filter_of(seccomp::deny_list(), machine);
  }
  link_.send(Type::survey, survey.fields().encode());
}

const std::vector<engine::Finding>& Sandbox::survey(const std::function<bool()>& cancelled) {
  if (!findings_.empty()) return findings_;
  examine(cancelled);
  const auto mended = [&](const auto& found) {
    return !found.held && container_->start_over_with(found.guard);
  };
  if (overrides_.check_guards && std::ranges::any_of(findings_, mended)) {
    findings_.clear();
    greet();
    examine(cancelled);
  }
  return findings_;
}

void Sandbox::examine(const std::function<bool()>& cancelled) {
  const wire::Fields inside = expect(Type::facts, cancelled);
  const auto outside = container_->facts();
  machine_ = inside.text("machine");
  can_notify_ = traits_.notifies && notifies_in(inside.find("release").value_or(""));
  findings_ = engine::examine(options_, traits_, [&](std::string_view name) {
    const auto found = outside.find(std::string(name));
    return found != outside.end() ? std::optional<std::string_view>(found->second) : inside.find(name);
  });
}

std::string Sandbox::filter_of(std::vector<seccomp::Rule> rules, std::string_view machine) const {
  if (traits_.confines_itself) rules = seccomp::for_pod(std::move(rules));
  if (overrides_.edit_filter) overrides_.edit_filter(rules);
  return seccomp::compile_filter(rules, machine);
}

void Sandbox::prepare(const Preparation& preparation, const std::function<bool()>& cancelled) {
  survey(cancelled);
  if (overrides_.check_guards) engine::require_guards(options_, findings_);
  const bool watched = preparation.observe && can_notify_;
  wire::Fields request =
      wire::Prepare{.script = preparation.script,
                    .filter = watched ? filter_of(seccomp::watching_rules(preparation.watch_files), machine_)
                                      : plain_filter(),
                    .env = script_environment(options_, preparation.env),
                    .preload = preparation.preload,
                    .observe = preparation.observe,
                    .pooled = preparation.pooled,
                    .reuse = preparation.reuse,
                    .from_template = preparation.reuse && traits_.shields_peers}
          .fields();
  if (watched)
    observe::describe_calls(request, machine_, preparation.watch_files, observe::Homes(preparation.env));
  link_.send(Type::prepare, request.encode());
  const wire::Fields ready = expect(Type::ready, cancelled);
  if (!preparation.pooled) return;
  preloaded_ = ready.text("preloaded");
  renames_ = ready.find("renames") == "1";
  prepared_ = preparation;
}

Result Sandbox::run(Task& task, bool one_of_many) {
  const std::function<bool()> cancelled = [&] { return task.cancelled(); };
  Result result;
  if (traits_.in_cluster && prepared_ && task.job.timeout > longest_pooled_use) {
    throw Error(ErrorKind::invalid_input,
                fmt::format("a pool's pod is sure to last only 24 hours: lower {}, or run this job by itself",
                            term("timeout")));
  }
  try {
    prepare_for(task, one_of_many, cancelled);
    // As a file, stdin counts against the memory for as long as the job runs.
    const bool stdin_sent = upload(link_, task, Size(options_.memory.bytes / 4), [&] { flush(cancelled); });
    if (cancelled()) throw Cancelled();
    result = execute(task, stdin_sent);
    if (stdin_sent && task.handles.input_fd) lseek(*task.handles.input_fd, 0, SEEK_END);
  } catch (const Cancelled&) {
    result.outcome = Outcome::cancelled;
    time_to_go_ = 1500ms;
  }
  if (task.job.test || task.job.call) result.test_finished = result.test_finished.value_or(false);
  result.left_out = task.inputs.left_out;
  return result;
}

void Sandbox::prepare_for(const Task& task, bool one_of_many, const std::function<bool()>& cancelled) {
  Preparation own{task.job.name, task.job.env, task.job.observe, task.job.watch_files};
  if (!prepared_) return prepare(own, cancelled);
  const bool shadows = shadows_preloaded(task);
  const bool other_env = !can_serve(prepared_->env, own.env);
  if ((renames_ || prepared_->script == own.script) && !other_env && prepared_->observe == own.observe &&
      prepared_->watch_files == own.watch_files && !shadows && (prepared_->reuse || !one_of_many))
    return;
  own.pooled = own.reuse = one_of_many;
  if (one_of_many && !shadows) own.preload = prepared_->preload;
  try {
    prepare(own, cancelled);
  } catch (const Failure& failure) {
    // The pool's own interpreter has started in this container.
    if (!other_env || !failure.python_said) throw;
    throw Error(ErrorKind::invalid_input,
                fmt::format("Python doesn't start with the job's {} ({})", term("env"),
                            failure.python_said->empty() ? "it was killed" : *failure.python_said));
  }
}

/// A preloaded module would win over the job's own file of that name, which may be on a PYTHONPATH too.
bool Sandbox::shadows_preloaded(const Task& task) const {
  const auto modules = text::split(preloaded_, " ");
  const bool on_path = task.job.env.contains("PYTHONPATH");
  return std::ranges::any_of(task.inputs.entries, [&](const auto& entry) {
    const std::string_view name =
        std::string_view(entry.first).substr(on_path ? entry.first.rfind('/') + 1 : 0);
    const bool importable =
        entry.second.kind == files::Input::Kind::folder || name.ends_with(".py") || name.ends_with(".pyc");
    return importable && std::ranges::count(modules, name.substr(0, name.rfind(".py"))) > 0;
  });
}

Result Sandbox::execute(Task& task, bool stdin_sent) {
  time_to_go_ = 0s;
  Execution execution(link_, task, stdin_sent);
  Ending& ending = execution.ending;
  std::optional<Error> breakdown;
  const bool whole = execution.run(options_);
  if (whole) {
    time_to_go_ = idle_time_to_go;
    // gVisor can outlive the kill of one of its processes, which then just ends with 1 or SIGKILL.
    if (!traits_.shows_oom_kills && ending.exit)
      ending.engine_saw_oom = container_->saw_oom_kill(ending.exit->status != 0);
  } else {
    if (link_.ended()) breakdown = container_->explain_end(true);
    // A script that used up the memory can take its supervisor with it.
    if (!ending.cancelled && (breakdown || !ending.exit)) {
      remove(breakdown);
      ending.engine_saw_oom = container_->ran_out_of_memory();
    }
  }
  Result& result = execution.result;
  // A supervisor that is silent at the time limit may be on a lost node, where the script ended long ago.
  if (traits_.in_cluster && ending.deadline_passed && !ending.exit && !ending.cancelled &&
      !ending.engine_saw_oom) {
    throw breakdown.value_or(
        Error(ErrorKind::sandbox_failed, "the pod stopped answering while the script ran: try again"));
  }
  const bool explained = conclude(ending, task.job, result);
  // An ordinary end counts only if all that belongs to it has arrived.
  const bool ordinary = result.outcome == Outcome::exited || result.outcome == Outcome::signaled;
  if (!explained || (ordinary && !whole)) {
    throw breakdown ? *breakdown
                    : Error(ErrorKind::sandbox_failed,
                            "the container stopped answering while it sent the script's files: try again");
  }
  if (!whole) task.returned.cut_off();
  if (task.job.observe) result.report = task.recorder.finish(can_notify_, ending.exit.has_value());
  task.returned.move_into(result);
  return std::move(result);
}

bool Sandbox::renew(const std::function<bool()>& cancelled) {
  try {
    if (!prepared_ || !prepared_->reuse) return false;
    expect(Type::ready, cancelled);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

bool Sandbox::lasts(Seconds use) const {
  return !traits_.in_cluster || process::after(use) <= use_ends_;
}

bool Sandbox::alive() {
  if (!lasts(longest_pooled_use)) return false;
  try {
    link_.pump(process::Clock::now());
    // An idle supervisor speaks only to say that it has failed.
    return !link_.ended() && !link_.next();
  } catch (const Error&) {
    return false;
  }
}

void Sandbox::flush(const std::function<bool()>& cancelled) {
  process::Patience patience(options_.start_timeout);
  while (link_.backlog() > KiB(64).bytes) {
    wait(patience, cancelled);
    if (const auto frame = link_.next()) {
      if (frame->type == Type::failure) throw Failure(*frame);
      wire::reject("a frame out of order");
    }
  }
}

wire::Fields Sandbox::expect(Type type, const std::function<bool()>& cancelled) {
  process::Patience patience(options_.start_timeout);
  while (true) {
    if (const auto frame = link_.next()) {
      answered_ = true;
      if (frame->type == Type::failure) throw Failure(*frame);
      if (frame->type != type) wire::reject("a frame out of order");
      return wire::Fields(frame->payload);
    }
    wait(patience, cancelled);
  }
}

void Sandbox::wait(process::Patience& patience, const std::function<bool()>& cancelled) {
  if (cancelled()) throw Cancelled();
  if (link_.ended()) throw container_->explain_end(answered_);
  if (container_->queued()) patience = process::Patience(options_.start_timeout);
  if (patience.spent()) {
    time_to_go_ = 0s;
    if (const auto error = answered_ ? std::nullopt : container_->explain_delay()) throw Error(*error);
    throw Error(ErrorKind::sandbox_failed,
                fmt::format("the container wasn't ready after {:g} s: see whether the engine is overloaded "
                            "or stuck, or raise {}",
                            options_.start_timeout.count(), term("start_timeout")));
  }
  link_.pump(process::next_check(patience.end()));
}

void Sandbox::remove(const std::optional<Error>& cause) {
  try {
    container_->remove(time_to_go_);
  } catch (const Error& error) {
    left_behind_ = true;
    if (!cause) throw;
    throw Error(ErrorKind::cleanup_failed, error.unworded() + ". Before that: " + cause->unworded(),
                error.subject());
  }
}

}  // namespace husk::run
