#include "audit/confirm/harness.hpp"

#include <fmt/format.h>
#include <husk/detonate.hpp>
#include <nlohmann/json.hpp>

#include "audit/confirm/probes.hpp"
#include "audit/guest/source.hpp"
#include "process/descriptor.hpp"
#include "process/whole_file.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::audit::confirming {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

std::string to_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

Result run_guest(std::string_view script, std::string_view package, const Json& request, Options options) {
  for (const std::string_view name : guest::names()) {
    if (name.starts_with(package))
      options.files.push_back(InputFile::from_memory(std::string(name), std::string(guest::source(name))));
  }
  options.input = to_line(request);
  return detonate(guest::source(script), options);
}

Json request_for(const Inquiry& inquiry) {
  const auto& [question, suspect, neighbours] = inquiry;
  Json marks = Json::array();
  for (const Mark& mark : marks_for(question.weakness)) marks.push_back(Json::array({mark.where, mark.text}));
  return {{"path", suspect.location.path},
          {"line", suspect.location.line},
          {"last_line", suspect.last_line},
          {"neighbours", neighbours},
          {"class", to_string(question.weakness)},
          {"canary", question.canary},
          {"probes", probes_for(question.weakness, question.canary)},
          {"marks", marks}};
}

std::optional<Obstacle> early_end(const Result& result, std::string_view complaint) {
  if (result.timed_out()) return Obstacle{"timeout", "the container reached its time limit"};
  if (result.outcome == Outcome::out_of_memory)
    return Obstacle{"out_of_memory", "the container reached its memory limit"};
  if (result.outcome == Outcome::output_limit)
    return Obstacle{"too_many_calls", "the trace reached the output limit"};
  if (result.succeeded()) return std::nullopt;
  return Obstacle{"crash", "the harness was ended early. " + text::excerpt(complaint)};
}

/// Whether something died or hung, which may have left the container unfit for another finding.
bool went_wrong(const Trace& trace) {
  const auto is_bad = [](const std::string& word) { return word == "crash" || word == "timeout"; };
  const auto ended_badly = [&](const Probe& probe) { return is_bad(probe.run.end); };
  return std::ranges::any_of(trace.obstacles, is_bad, &Obstacle::reason) ||
         std::ranges::any_of(trace.controls, [&](const Control& control) {
           return is_bad(control.run.end) || std::ranges::any_of(control.probes, ended_badly) ||
                  std::ranges::any_of(control.marks, ended_badly);
         });
}

}  // namespace

/// One container. Its stdin gets the plan, and then a line for each finding. An empty line says that the
/// finding under way needs no more probes.
class Harness::Conversation {
 public:
  Conversation(const Harness& harness, const Inquiries& inquiries, Inquiry first)
      : harness_(harness), inquiries_(inquiries), current_(std::move(first)) {}

  void hold(Json plan, Options options) {
    // Under its own name, since a repo may be a package that imports itself.
    const std::string name = harness_.root_.filename().string();
    const std::string folder = "repo/" + (text::is_utf8(name) && !name.empty() ? name : "repo");
    const auto& setup = harness_.setup_;
    options.files.push_back(InputFile::from_path(harness_.root_, folder));
    if (setup) options.files.push_back(InputFile::from_memory("setup/husk_setup.py", *setup));
    // The harness stops in time to report what it has.
    plan.update({{"repo", folder},
                 {"fixing", harness_.exhaustive_},
                 {"setup", setup ? Json("setup/husk_setup.py") : Json()},
                 {"seconds", options.timeout.count() * 0.75}});
    // A finding starts only in the first half of each limit, so each has a whole one to itself.
    options.timeout *= 2;
    options.max_output.bytes += std::min(options.max_output.bytes, GiB(1).bytes);
    options.input_fd = channel_.theirs.get();
    options.keep_output = false;
    options.on_out = [&](std::string_view bytes) { hear(bytes); };
    options.on_err = [&](std::string_view bytes) {
      complaint_ += bytes.substr(0, complaint_.size() < 4096 ? 4096 : 0);
    };
    ask();
    std::optional<Obstacle> obstacle;
    try {
      obstacle = early_end(run_guest("confirm.py", "husk_harness/", plan, std::move(options)), complaint_);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::sandbox_failed) throw;
      obstacle = Obstacle{"crash", error.what()};
    }
    if (!current_) return;
    Trace& trace = reader_.trace;
    if (!reader_.finished)
      trace.gaps.push_back(obstacle.value_or(Obstacle{"crash", "the harness was ended early"}));
    if (obstacle) trace.obstacles.insert(trace.obstacles.begin(), *obstacle);
    inquiries_.answer(*current_, std::move(trace));
  }

 private:
  /// It never waits, since a harness that has stopped reading would hold the host up.
  void say(std::string_view line) const { process::send_some(channel_.ours.get(), line); }

  void ask() {
    reader_ = {};
    decided_ = false;
    if (current_) return say(to_line(request_for(*current_)));
    channel_.ours.close();
  }

  void hear(std::string_view bytes) {
    heard_ += bytes.size();
    if (!channel_.ours) return;
    reader_.feed(bytes, [&](const Control& control) {
      if (decided_ || harness_.exhaustive_ || !is_decisive(current_->question, control)) return;
      decided_ = true;
      say("\n");
    });
    if (!reader_.finished) return;
    if (went_wrong(reader_.trace)) {
      // Only the container's end tells whether it ran out of memory.
      channel_.ours.close();
      return;
    }
    inquiries_.answer(*current_, std::move(reader_.trace));
    const Options& limits = harness_.sandbox_;
    const bool has_room =
        std::chrono::steady_clock::now() - start_ < limits.timeout && heard_ < limits.max_output.bytes;
    current_ = has_room ? inquiries_.next() : std::nullopt;
    ask();
  }

  const Harness& harness_;
  const Inquiries& inquiries_;
  std::optional<Inquiry> current_;
  process::Connection channel_ = process::connect_pair();
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::uint64_t heard_ = 0;
  std::string complaint_;
  TraceReader reader_;
  bool decided_ = false;
};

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

void Harness::explore(const std::vector<Suspect>& all, const Inquiries& inquiries) const {
  Json plan{{"flagged", Json::object()}, {"patched", Json::object()}, {"replay", nullptr}};
  for (const Suspect& suspect : all)
    plan["flagged"][suspect.location.path].push_back(Json::array({suspect.location.line, suspect.last_line}));
  while (std::optional<Inquiry> first = inquiries.next())
    Conversation(*this, inquiries, std::move(*first)).hold(plan, sandbox_);
}

Trace Harness::replay(const Question& question, const Suspect& suspect, const std::vector<Control>& controls,
                      const Changes& changes) const {
  Json plan{{"flagged", Json::object()}, {"patched", Json::object()}, {"replay", nullptr}};
  for (const Control& control : controls) {
    Json choices = Json::object();
    for (const auto& [slot, choice] : control.choices)
      choices[slot] = Json::array({choice.shape, choice.text, choice.wrap});
    plan["replay"].push_back({{"path", control.path}, {"name", control.name}, {"choices", choices}});
  }
  Options options = sandbox_;
  for (const auto& [path, file] : changes) {
    const std::string name = fmt::format("patched/{}", options.files.size());
    options.files.push_back(InputFile::from_memory(name, file.patched()));
    plan["patched"][path] = file.removed ? Json() : Json(name);
  }
  Trace replayed;
  const Inquiries only{.next = [] { return std::nullopt; },
                       .answer = [&](const Inquiry&, Trace trace) { replayed = std::move(trace); }};
  Conversation(*this, only, {question, suspect}).hold(std::move(plan), std::move(options));
  return replayed;
}

Patch Harness::propose(const Suspect& suspect, const std::vector<Call>& calls) const {
  if (suspect.weakness == Weakness::code_injection || suspect.weakness == Weakness::deserialization)
    return {.reason = "no rule fits (husk has none for this class): try --patch or --patch-command"};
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
