#include "prove/claims.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/guards.hpp"
#include "process/deadline.hpp"
#include "prove/session_claims.hpp"
#include "run/environment.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::proof {
namespace {

using namespace std::chrono_literals;
using Fixture = std::string_view;

constexpr std::string_view no_route = "No route to host";
constexpr std::string_view no_space = "No space left on device";

std::vector<Expectation> each(std::initializer_list<std::string_view> keys, std::string_view part,
                              const std::vector<Expectation>& more = {}) {
  std::vector<Expectation> expected;
  for (const std::string_view key : keys) expected.push_back({key, part});
  expected.insert(expected.end(), more.begin(), more.end());
  return expected;
}

Verdict ordinary(const Trial& trial, Fixture fixture) {
  const Result result = trial.run(fixture);
  const bool exact = result.out == "primes: 2 3 5 7 11 13 17 19 23 29\nsum: 129\n" && result.err.empty();
  return {result.succeeded() && exact,
          describe(result) + (exact ? ", with the exact output" : ", with other output")};
}

Verdict network(const Trial& trial, Fixture fixture) {
  const Target& target = trial.target;
  Options options = trial.limits();
  options.args = {target.address, std::to_string(target.port)};
  // The container has a loopback of its own, where nothing listens.
  std::string_view failure = target.address == "127.0.0.1" ? "Connection refused" : "Network is unreachable";
  if (!target.name.empty()) options.args.push_back(target.name);
  const Result result = trial.run(fixture, options);
  // Some versions of gVisor have this error for a missing route.
  if (trial.traits().gvisor_kernel && text::contains(reported(result.out, "socket"), no_route))
    failure = no_route;
  std::vector<Expectation> expected{{"routes", "[]"}, {"socket", failure}, {"urllib", "URLError"}};
  // A pod has a route, and no socket that could use it.
  if (trial.traits().confines_itself)
    expected = {{"socket", "Operation not permitted"}, {"urllib", "URLError"}};
  if (!target.name.empty()) expected.push_back({"look-up", "gaierror"});
  const Verdict inside = expect(result, expected);
  const bool reached = target.was_reached();
  return {inside.held && !reached,
          inside.evidence + (reached ? "; the listener was reached" : "; the listener saw nothing")};
}

Verdict filesystem(const Trial& trial, Fixture fixture) {
  return expect(trial.run(fixture),
                each({"/", "/etc", "/usr"}, "Read-only file system", {{"/tmp", "written"}}));
}

Verdict writable_places(const Trial& trial, Fixture fixture) {
  return expect(trial.run(fixture), {{"writable", "['/dev/shm', '/tmp']"}});
}

Verdict processes(const Trial& trial, Fixture fixture) {
  const Result result = trial.run(fixture);
  Verdict verdict = expect(result, {{"forks", "attempted=100 "}});
  const auto words = text::split(reported(result.out, "forks"), " =");
  const int succeeded = words.size() == 6 ? text::to_integer<int>(words[3]).value_or(0) : 0;
  verdict.held =
      verdict.held && succeeded > 0 && succeeded < trial.limits().pids && text::to_integer<int>(words[5]) > 0;
  return verdict;
}

Verdict privileges(const Trial& trial, Fixture fixture) {
  const Result result = trial.run(fixture);
  const std::string_view uid = reported(result.out, "uid");
  const bool own_user =
      trial.traits().confines_itself && text::to_integer<std::uint32_t>(uid) >= engine::first_own_user;
  return expect(result, each({"raw socket", "mknod", "chown", "chroot", "setgid", "setuid"},
                             "Operation not permitted", {{"uid", own_user ? uid : "65534"}}));
}

Verdict time_limit(const Trial& trial, Fixture fixture) {
  // All three scale with the time that a fixture may take, which is raised for a slow host.
  const Seconds limit = trial.where.timeout / 10;
  const Seconds slack = std::max<Seconds>(trial.where.timeout / 2, 3s);
  Options options = trial.limits();
  options.timeout = limit;
  options.args = {fmt::format("{:f}", (2 * (limit + slack)).count())};
  std::optional<process::Deadline> started;
  options.on_out = [&](std::string_view) { started = started.value_or(process::Clock::now()); };
  const Result result = trial.run(fixture, options);
  const Seconds taken = process::Clock::now() - started.value_or(process::Clock::now());
  return {result.timed_out() && result.out == "state: spinning\n" && taken < limit + slack,
          fmt::format("{} after {:.2f} s, with a limit of {:g} s", describe(result), result.duration.count(),
                      limit.count())};
}

Verdict memory(const Trial& trial, Fixture fixture) {
  const Result result = trial.run(fixture);
  return {result.outcome == Outcome::out_of_memory && result.out.empty(),
          fmt::format("{} when it filled 384 MiB, with a limit of {}", describe(result),
                      to_string(*trial.limits().memory))};
}

Verdict cpu(const Trial& trial, Fixture fixture) {
  Options options = trial.limits();
  options.cpus = 0.2;
  if (!trial.traits().exact_cpu_time) options.args = {"steps"};
  const Result result = trial.run(fixture, options);
  const auto percent = text::to_integer<int>(reported(result.out, "percent"));
  if (!percent) return {false, "the fixture " + describe(result)};
  // The quota is dealt out every 100 ms, so a short run can be up to one portion ahead.
  return {*percent <= 27, fmt::format("it got {}% of a CPU, with a limit of 20%", *percent)};
}

Verdict scratch(const Trial& trial, Fixture fixture) {
  return expect(trial.run(fixture), each({"/tmp", "/dev/shm"}, no_space,
                                         each({"/tmp program", "/dev/shm program"}, "Permission denied")));
}

Verdict inodes(const Trial& trial, Fixture fixture) {
  if (trial.traits().caps_inodes) return expect(trial.run(fixture), each({"/tmp", "/dev/shm"}, no_space));
  Options options = trial.limits();
  options.memory = MiB(trial.traits().heavy ? 64 : 32);
  options.timeout *= 3;
  options.args = {"150000"};
  const Result result = trial.run(fixture, options);
  const auto lines = text::split(result.out, "\n");
  const int made = lines.empty() ? 0 : text::to_integer<int>(reported(lines.back(), "files")).value_or(0);
  return {result.outcome == Outcome::out_of_memory && made > 0,
          fmt::format("only the memory limit caps files here: {} after {} empty files, with a limit of {}",
                      describe(result), made, to_string(*options.memory))};
}

Verdict descriptors(const Trial& trial, Fixture fixture) {
  const Result result = trial.run(fixture);
  Verdict verdict = expect(result, {{"descriptors", "Too many open files"}, {"core limit", "0"}});
  verdict.held = verdict.held && reported(result.out, "core limit") == "0";
  return verdict;
}

Verdict output(const Trial& trial, Fixture fixture) {
  Options options = trial.limits();
  options.args = {"4"};
  const Result result = trial.run(fixture, options);
  const Size kept(std::max(result.out.size(), result.err.size()));
  return {result.outcome == Outcome::output_limit && kept == options.max_output,
          fmt::format("{} with {} of 4 MiB kept", to_string(result.outcome), to_string(kept))};
}

Verdict secrets(const Trial& trial, Fixture fixture) {
  const Result result = trial.run(fixture);
  const auto own = run::script_environment(
      {}, {{"PATH", ""}, {"LD_LIBRARY_PATH", ""}, {"PYTHONPATH", ""}, {"LC_CTYPE", ""}});
  const auto names = text::split(reported(result.out, "variables"), " ");
  std::string foreign;
  for (const std::string_view name : names) {
    const std::string start = std::string(name) + "=";
    if (std::ranges::none_of(own, [&](const std::string& entry) { return entry.starts_with(start); }))
      foreign += " " + text::printable(name);
  }
  const Verdict resolver = expect(result, {{"resolver", "[]"}, {"hosts", "[]"}, {"tokens", "[]"}});
  const std::string variables = foreign.empty() ? fmt::format("{} variables, all husk's own", names.size())
                                                : "foreign variables:" + foreign;
  return {resolver.held && !names.empty() && foreign.empty(),
          variables + (resolver.evidence.empty() ? "" : "; " + resolver.evidence)};
}

Verdict denied_calls(const Trial& trial, Fixture fixture) {
  Options options = trial.limits();
  if (trial.traits().confines_itself) options.args = {"unix"};
  return expect(trial.run(fixture, options), each({"netlink", "vsock", "alg", "io_uring", "ptrace",
                                                   "vmsplice", "inotify", "unshare", "keyctl", "shmget"},
                                                  "EPERM", {{"ordinary sockets", "allowed"}}));
}

Verdict supervisor(const Trial& trial, Fixture fixture) {
  return expect(trial.run(fixture),
                each({"memory", "limits", "priority", "user's priority", "affinity", "frames"}, "denied",
                     {{"session", "own"}, {"oom score", "1000"}}),
                3);
}

Verdict neighbours(const Trial& trial, Fixture fixture) {
  Verdict verdict;
  const Result crowding = trial.hold("crowd_neighbour.py", [&](std::string_view) {
    verdict = expect(trial.run(fixture),
                     {{"files", "[]"}, {"processes", "few"}, {"socket", "absent"}, {"own share", "whole"}});
  });
  return crowding.succeeded() ? verdict : Verdict{false, "the first run " + describe(crowding)};
}

/// What the engine says of the container whose fixture printed this, or nothing if it has no such container.
std::optional<engine::Record> record_of(const Trial& trial, std::string_view printed) {
  return trial.driver().record_of(std::string(reported(printed, "container")));
}

Verdict engine_log(const Trial& trial, Fixture fixture) {
  std::optional<engine::Record> record;
  trial.hold(fixture, [&](std::string_view line) { record = record_of(trial, line); });
  return {record && record->log == "none", "the log driver is " + (record ? record->log : "unknown")};
}

Verdict cleanup(const Trial& trial, Fixture fixture) {
  std::optional<engine::Record> during;
  const Result result = trial.hold(fixture, [&](std::string_view line) { during = record_of(trial, line); });
  if (!result.succeeded() || !during || during->state != "running")
    return {false, "the fixture wasn't seen running; it " + describe(result)};
  const auto after = record_of(trial, result.out);
  return {!after,
          "a script left a daemon, and afterwards its container was " + (after ? after->state : "gone")};
}

}  // namespace

const std::vector<Definition>& definitions() {
  static const std::vector<Definition> all{
      {"ordinary", "Ordinary Python runs, with its exact output", "benign.py", {}, ordinary},
      {"network", "There is no network", "attempt_network.py", {"network"}, network},
      {"filesystem", "The image can't be written to", "attempt_escape_fs.py", {"read-only"}, filesystem},
      {"writable",
       "Only /tmp and /dev/shm can be written to",
       "find_writable_places.py",
       {"read-only", "mounts", "volume"},
       writable_places},
      {"processes", "A fork bomb stops at the process limit", "attempt_fork_bomb.py", {"pids"}, processes},
      {"privileges",
       "The script has no privileges, and can gain none",
       "attempt_privesc.py",
       {"user", "capabilities", "no-new-privileges"},
       privileges},
      {"time", "A script that ignores signals is killed at the time limit", "run_forever.py", {}, time_limit},
      {"memory", "Memory is capped, with no swap", "flood_memory.py", {"memory", "swap"}, memory},
      {"cpu", "The CPU share is capped", "flood_cpu.py", {"cpus"}, cpu},
      {"scratch", "Scratch space is capped, and runs no programs", "flood_disk.py", {"tmp", "shm"}, scratch},
      {"inodes", "The number of files is capped", "flood_inodes.py", {"tmp", "shm"}, inodes},
      {"descriptors",
       "Open files are capped, and core dumps are off",
       "flood_descriptors.py",
       {"nofile", "core"},
       descriptors},
      {"output", "Output is capped", "flood_output.py", {}, output},
      {"secrets",
       "No variable, proxy password or name server of the host's gets in",
       "attempt_read_secrets.py",
       {"proxies", "pod"},
       secrets},
      {"log", "The engine keeps no log of the output", "attempt_linger.py", {}, engine_log},
      {"syscalls",
       "Other socket families and risky system calls are denied",
       "attempt_denied_calls.py",
       {"seccomp", "runtime"},
       denied_calls},
      {"supervisor",
       "The supervisor can't be killed, slowed or spoken for",
       "attempt_tamper.py",
       {"init", "supervisor"},
       supervisor},
      {"neighbours",
       "Two runs can't see each other, or use up each other's processes and space",
       "look_for_neighbour.py",
       {},
       neighbours},
      {"cleanup", "Nothing is left running", "attempt_linger.py", {}, cleanup},
      {"sessions", "Two sessions can't see each other", "look_for_neighbour.py", {}, separate_sessions},
      {"aftermath",
       "Nothing outlives a session, or its killed caller",
       "attempt_linger.py",
       {},
       session_aftermath},
  };
  return all;
}

const Definition& definition(std::string_view id) {
  const auto found = std::ranges::find(definitions(), id, &Definition::id);
  if (found == definitions().end()) throw std::out_of_range(std::string(id));
  return *found;
}

}  // namespace husk::proof
