#include "audit/confirm/harness.hpp"

#include <fmt/format.h>
#include <husk/detonate.hpp>
#include <nlohmann/json.hpp>

#include "audit/confirm/probes.hpp"
#include "audit/guest/source.hpp"
#include "process/whole_file.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::audit::confirming {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

Result run_guest(std::string_view script, std::string_view package, const Json& request, Options options) {
  for (const std::string_view name : guest::names()) {
    if (name.starts_with(package))
      options.files.push_back(InputFile::from_memory(std::string(name), std::string(guest::source(name))));
  }
  options.input = request.dump(-1, ' ', false, Json::error_handler_t::replace);
  return detonate(guest::source(script), options);
}

Json plan_for(const Question& question, const Suspect& suspect) {
  return {{"path", suspect.location.path},  {"line", suspect.location.line},
          {"last_line", suspect.last_line}, {"class", to_string(question.weakness)},
          {"canary", question.canary},      {"probes", probes_for(question.weakness, question.canary)},
          {"patched", Json::object()},      {"replay", nullptr}};
}

std::optional<Obstacle> early_end(const Result& result) {
  if (result.timed_out()) return Obstacle{"timeout", "the container reached its time limit"};
  if (result.outcome == Outcome::out_of_memory)
    return Obstacle{"out_of_memory", "the container reached its memory limit"};
  if (result.outcome == Outcome::output_limit)
    return Obstacle{"too_many_calls", "the trace reached the output limit"};
  if (result.succeeded()) return std::nullopt;
  return Obstacle{"crash", "the harness was ended early. " + text::excerpt(result.err)};
}

Trace trace_of(const fs::path& root, const std::optional<std::string>& setup, Json plan, Options options,
               const std::function<bool(const Control&)>& is_enough = {}) {
  // Under its own name, since a repo may be a package that imports itself.
  const std::string name = root.filename().string();
  const std::string folder = "repo/" + (text::is_utf8(name) && !name.empty() ? name : "repo");
  options.files.push_back(InputFile::from_path(root, folder));
  if (setup) options.files.push_back(InputFile::from_memory("setup/husk_setup.py", *setup));
  // The harness stops in time to report what it has.
  plan.update({{"repo", folder},
               {"setup", setup ? Json("setup/husk_setup.py") : Json()},
               {"seconds", options.timeout.count() * 0.75}});
  struct StopEarly : std::exception {};
  TraceReader reader;
  options.on_out = [&](std::string_view bytes) {
    reader.feed(bytes, [&](const Control& control) {
      if (is_enough && is_enough(control)) throw StopEarly();
    });
  };
  std::optional<Obstacle> obstacle;
  try {
    obstacle = early_end(run_guest("confirm.py", "husk_harness/", plan, std::move(options)));
  } catch (const StopEarly&) {
    return std::move(reader.trace);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::sandbox_failed) throw;
    obstacle = Obstacle{"crash", error.what()};
  }
  if (obstacle) reader.trace.obstacles.insert(reader.trace.obstacles.begin(), *obstacle);
  return std::move(reader.trace);
}

}  // namespace

Harness::Harness(fs::path root, const ConfirmOptions& options)
    : root_(std::move(root)), exhaustive_(options.fix) {
  if (options.setup) setup_ = process::read_whole(*options.setup, max_source_size, "the set-up file");
  const Options& given = options.sandbox;
  const std::uint64_t copy = measure(root_).bytes;
  ContainerOptions container = given.container();
  container.tmp_size =
      given.tmp_size.value_or(Size(copy + std::min(MiB(128).bytes, given.memory.value_or(GiB(1)).bytes / 4)));
  // The harness keeps a second copy, to put the files back from.
  container.memory = given.memory.value_or(Size(container.tmp_size.bytes + copy + MiB(768).bytes));
  sandbox_ = Options::in(container);
  sandbox_.timeout = given.timeout;
  sandbox_.env = given.env;
  sandbox_.max_output = given.max_output;
  sandbox_.max_files = 0;
  sandbox_.cancel = given.cancel;
  // So that a set has the same order before and after a patch.
  sandbox_.env.emplace("PYTHONHASHSEED", "0");
}

Trace Harness::explore(const Question& question, const Suspect& suspect) const {
  return trace_of(root_, setup_, plan_for(question, suspect), sandbox_,
                  [&](const Control& control) { return !exhaustive_ && is_decisive(question, control); });
}

Trace Harness::replay(const Question& question, const Suspect& suspect, const std::vector<Control>& controls,
                      const Changes& changes) const {
  Json plan = plan_for(question, suspect);
  for (const Control& control : controls) {
    Json choices = Json::object();
    for (const auto& [slot, choice] : control.choices)
      choices[slot] = Json::array({choice.shape, choice.text});
    plan["replay"].push_back({{"path", control.path}, {"name", control.name}, {"choices", choices}});
  }
  Options options = sandbox_;
  for (const auto& [path, file] : changes) {
    const std::string name = fmt::format("patched/{}", options.files.size());
    options.files.push_back(InputFile::from_memory(name, file.patched()));
    plan["patched"][path] = file.removed ? Json() : Json(name);
  }
  return trace_of(root_, setup_, std::move(plan), std::move(options));
}

Patch Harness::propose(const Suspect& suspect, const std::vector<Call>& calls) const {
  Options options = sandbox_;
  Json request{{"class", to_string(suspect.weakness)}, {"calls", Json::array()}};
  std::set<std::string> sent;
  Locator locator(root_);
  for (const Call& call : calls) {
    std::vector<Frame> frames(call.stack.rbegin(), call.stack.rend());
    if (call.flagged && !call.direct) frames.push_back({suspect.location.path, suspect.location.line});
    Json places = Json::array();
    for (const Frame& frame : frames) {
      // The repo's code could have named any file.
      Location place{frame.path, frame.line};
      if (locator.locate(place) || place.path != frame.path) continue;
      if (sent.insert(place.path).second)
        options.files.push_back(InputFile::from_path(root_ / place.path, "repo/" + place.path));
      places.push_back({{"path", place.path}, {"line", place.line}, {"function", frame.function}});
    }
    if (!places.empty())
      request["calls"].push_back({{"places", places}, {"style", call.style}, {"dialect", call.dialect}});
  }
  const Result result = run_guest("fix.py", "husk_fixes/", request, std::move(options));
  if (result.succeeded() && !result.out.empty()) return {.diff = result.out};
  return {.reason =
              fmt::format("no rule fits ({}): try --patch or --patch-command", text::excerpt(result.err))};
}

}  // namespace husk::audit::confirming
