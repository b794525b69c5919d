#include "image/builder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <deque>

#include "engine/docker/client.hpp"
#include "engine/docker/diagnosis.hpp"
#include "engine/docker/hardening.hpp"
#include "engine/docker/seccomp.hpp"
#include "engine/evidence.hpp"
#include "guest/source.hpp"
#include "process/parallel.hpp"
#include "process/path.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::image {
namespace {

namespace fs = std::filesystem;

/// Long enough for gigabytes over a slow line. A build is watched by someone who can cancel it.
constexpr auto step_timeout = std::chrono::hours(1);
constexpr std::size_t answer_limit = std::size_t{16} << 20U;

void append(std::vector<std::string>& args, const std::vector<std::string>& more) {
  args.insert(args.end(), more.begin(), more.end());
}

void add_module(std::vector<std::string>& modules, const std::string& name) {
  if (std::ranges::count(modules, name) > 0) return;
  const std::string_view source = guest::source("image/" + name + ".py");
  for (const std::string_view line : text::split(source, "\n")) {
    if (line.starts_with("from image.")) add_module(modules, std::string(text::split(line, " .").at(2)));
  }
  append(modules, {name, std::string(source)});
}

/// Makes terms of the options that a program's complaint names.
std::string with_terms(std::string message) {
  for (const std::string name : {"base", "build_timeout", "from_host", "python", "requirements", "wheels"}) {
    const std::string sign = "{{" + name + "}}";
    for (std::size_t at = 0; (at = message.find(sign, at)) != std::string::npos;)
      message.replace(at, sign.size(), term(name));
  }
  return message;
}

/// What a program is still to be sent.
class Replies {
 public:
  void add(Input reply) {
    if (reply) queue_.push_back(std::move(reply));
  }

  bool has_more() {
    while (next_.empty() && !queue_.empty()) {
      next_ = queue_.front()();
      if (next_.empty()) queue_.pop_front();
    }
    return !next_.empty();
  }

  std::string take() { return has_more() ? std::exchange(next_, {}) : ""; }

 private:
  std::deque<Input> queue_;
  std::string next_;
};

std::vector<std::string> python_args(const Program& program) {
  // -I keeps the working directory, which may be an untrusted repository, off sys.path.
  std::vector<std::string> args{"-I", "-c", std::string(guest::source("image/launch.py"))};
  append(args, modules_of(program.name));
  args.emplace_back("--");
  append(args, program.args);
  return args;
}

/// A base image's code and a package's code run in these containers.
std::vector<std::string> confinement(const ImageOptions& options) {
  // The build chooses the user, writes to the image, and reads the container once it has ended.
  auto flags = engine::docker::hardening_without(
      {.memory = GiB(2), .pids = 512, .engine = options.engine, .runtime = options.runtime},
      {"user", "read-only", "tmp", "cpus", "remove"});
  append(flags, {"--pull=never", "--workdir=/", "--tmpfs=/tmp:mode=1777"});
  if (!options.runtime.empty()) flags.push_back("--runtime=" + options.runtime);
  if (!engine::runtime_traits(options.runtime).engine_filter) return flags;
  const auto filter = engine::docker::filter_flags(options.engine);
  if (!filter) {
    throw Error(
        ErrorKind::guard_missing,
        fmt::format("nothing was built. The guard 'seccomp' isn't in force: {}", engine::seccomp_remedy),
        "seccomp");
  }
  append(flags, *filter);
  return flags;
}

std::string change(Engine engine, std::string_view instruction, std::string_view key,
                   std::string_view value) {
  const bool quoted = engine::docker::dialect_of(engine).quotes_changes;
  std::string written;
  for (const char c : value) {
    if (quoted && text::contains("\"\\$", {&c, 1})) written += '\\';
    written += c;
  }
  return fmt::format("--change={0} {1}={3}{2}{3}", instruction, key, written, quoted ? "\"" : "");
}

Error no_room(const fs::path& path) {
  return {ErrorKind::image_unusable,
          fmt::format("can't write {} ({}): set TMPDIR to a folder with room for the image",
                      text::quote(path.string()), process::last_error())};
}

}  // namespace

std::vector<std::string> modules_of(const std::string& name) {
  std::vector<std::string> modules;
  add_module(modules, name);
  return modules;
}

std::vector<std::string> Answer::all(const std::string& key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? std::vector<std::string>{} : found->second;
}

std::string Answer::one(const std::string& key) const {
  const auto values = all(key);
  if (values.size() != 1) {
    throw Error(ErrorKind::image_unusable,
                "what ran as Python didn't answer as Python does: husk needs CPython 3.9 or newer");
  }
  return values.front();
}

Builder::Builder(const ImageOptions& options) : options_(options) {
  std::error_code missing;
  const fs::path temp = fs::temp_directory_path(missing);
  std::string pattern = fs::absolute(missing ? "/tmp" : temp) / "husk-build-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw no_room(pattern);
  folder_ = pattern;
}

Builder::~Builder() {
  try {
    // Anything is left only if one of the caller's callbacks has thrown.
    if (const std::string failure = clean_up(); !failure.empty()) notice(failure);
  } catch (...) {  // NOLINT(bugprone-empty-catch): that callback may be the one that was called
  }
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::string Builder::remove_containers() {
  // All at once: an engine that hangs takes 10 s for each, and an interrupted command waits for only 12 s.
  std::vector<std::string> failures(containers_.size());
  process::in_parallel(containers_.size(), containers_.size(), [&](std::size_t index) {
    try {
      engine::docker::remove_container(options_.engine, containers_[index]);
      containers_[index].clear();
    } catch (const Error& error) {
      failures[index] = error.what();
    }
  });
  std::erase(containers_, "");
  std::erase(failures, "");
  return fmt::format("{}", fmt::join(failures, "; "));
}

std::string Builder::clean_up() {
  append(containers_, std::exchange(waiting_, {}));
  std::string failure = remove_containers();
  containers_.clear();
  for (const std::string& id : std::exchange(images_, {})) {
    if (!failure.empty() && options_.cancel.cancelled()) break;
    try {
      discard_if_unnamed(options_.engine, id);
    } catch (const Error& error) {
      notice(fmt::format("the unnamed image {} may be left: {}", id, error.what()));
    }
  }
  return failure;
}

void Builder::progress(std::string_view line) const {
  if (options_.on_progress) options_.on_progress(text::printable(line));
}

void Builder::notice(std::string_view line) const {
  options_.on_notice ? options_.on_notice(text::printable(line)) : progress(line);
}

void Builder::stop_if_cancelled() const {
  if (options_.cancel.cancelled()) {
    throw Error(ErrorKind::sandbox_failed, fmt::format("the build of {} was cancelled", options_.name));
  }
}

process::Finished Builder::ask(std::vector<std::string> args, process::RunOptions run) const {
  run.timeout = step_timeout;
  run.cancel = options_.cancel;
  auto finished = engine::docker::ask(options_.engine, std::move(args), run);
  stop_if_cancelled();
  return finished;
}

Answer Builder::converse(process::Child& child, const Program& program, process::Finished& finished) const {
  Answer answer;
  Replies replies;
  replies.add(program.input);
  std::string pending;
  std::size_t total = 0;
  const auto take = [&](std::string_view line) {
    const std::string_view key = line.substr(0, line.find(' '));
    const std::string_view value = text::trim(line.substr(key.size()));
    if (key == "data" && program.on_data && !value.empty()) return program.on_data(value);
    total += line.size();
    if (key == "step") return progress(value);
    if (key == "note") return notice(value);
    if (key != "ask" || !program.on_ask) return answer.add(key, value);
    const std::string_view topic = value.substr(0, value.find(' '));
    replies.add(program.on_ask(topic, text::trim(value.substr(topic.size()))));
  };
  const auto on_out = [&](std::string_view piece) {
    pending += piece;
    const std::size_t whole = pending.rfind('\n') + 1;
    total += static_cast<std::size_t>(std::ranges::count(piece, '\n'));
    for (const std::string_view line : text::split(std::string_view(pending).substr(0, whole), "\n"))
      take(line);
    pending.erase(0, whole);
    if (total + pending.size() > answer_limit)
      throw Error(ErrorKind::image_unusable, program.failure + ": it printed too much");
  };
  finished = process::finish(child, {.timeout = step_timeout + program.extra_time,
                                     .input = [&] { return replies.take(); },
                                     .has_input = [&] { return replies.has_more() || !program.on_ask; },
                                     .on_out = on_out,
                                     .cancel = options_.cancel});
  stop_if_cancelled();
  return answer;
}

Answer Builder::run_on_host(const std::string& python, std::vector<std::string> flags,
                            const Program& program) const {
  flags.insert(flags.begin(), python);
  append(flags, python_args(program));
  std::optional<process::Child> child;
  try {
    child.emplace(process::Command{.argv = std::move(flags), .env = {"TMPDIR=" + folder_.string()}});
  } catch (const std::system_error& error) {
    throw Error(ErrorKind::invalid_input,
                fmt::format("can't start {} ({}): husk needs CPython 3.9 or newer there", text::quote(python),
                            error.code().message()));
  }
  process::Finished finished;
  Answer answer = converse(*child, program, finished);
  if (!finished.ok()) {
    std::string cause = finished.killed ? "it took too long" : text::excerpt(finished.err);
    // Python 2 gets no further than its flags.
    if (cause.empty() || cause.starts_with("Unknown option: -I"))
      cause = text::quote(python) + " isn't CPython 3.9 or newer";
    throw Error(ErrorKind::image_unusable, fmt::format("{}: {}", program.failure, with_terms(cause)));
  }
  return answer;
}

const std::string& Builder::default_index() {
  if (!python_with_pip_.empty()) return default_index_;
  for (const fs::path& python : process::programs_named("python3")) {
    try {
      default_index_ = run_on_host(python, {}, {.name = "find_pip"}).one("index");
      python_with_pip_ = python;
      return default_index_;
    } catch (const Error& error) {
      // Another kind is a cancelled build. These are a Python that has no pip, or is too old or broken.
      if (error.kind() != ErrorKind::image_unusable && error.kind() != ErrorKind::invalid_input) throw;
    }
  }
  throw Error(
      ErrorKind::image_unusable,
      "can't get the packages: no `python3` on PATH is a CPython 3.9 or newer with pip or ensurepip. Install "
      "pip, as with `apt install python3-pip` or `uv pip install pip`");
}

Answer Builder::run_with_pip(const Program& program) {
  default_index();
  return run_on_host(python_with_pip_, {}, program);
}

Answer Builder::interpret(const std::string& program, const std::string& subject, json::Object order) {
  default_index();  // That there is no pip is no fault of the text's.
  try {
    return run_with_pip(
        {.name = program, .input = input_line(std::move(order)), .failure = "can't use " + subject});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::image_unusable) throw;
    throw Error(ErrorKind::invalid_input, error.unworded());
  }
}

Answer Builder::run_in_container(const std::string& image, const Program& program,
                                 const std::vector<std::string>& flags) {
  // The earlier steps' containers go now, so that a kill leaves few. clean_up() tries again.
  remove_containers();
  if (confinement_.empty()) confinement_ = confinement(options_);
  stop_if_cancelled();
  const std::string name = engine::new_container_name();
  waiting_.push_back(name);
  std::vector<std::string> args{"create", "--interactive", "--name=" + name,
                                "--label=" + engine::docker::owner_label()};
  append(args, confinement_);
  append(args, flags);
  append(args, {"--", image});
  append(args, python_args(program));
  // Not cancellable: a container whose client was killed can appear after its removal.
  process::Finished finished =
      engine::docker::ask(options_.engine, std::move(args), {.timeout = std::chrono::minutes(5)});
  const auto blame_engine = [&] {
    if (finished.ok()) return;
    if (const auto error = engine::docker::diagnose_engine(options_.engine, finished.err))
      throw Error(*error);
  };
  blame_engine();
  require(options_.engine, finished, program.failure);
  Answer answer =
      converse(*engine::docker::start_client(options_.engine, {"start", "--attach", "--interactive", name}),
               program, finished);
  std::erase(waiting_, name);
  containers_.push_back(name);
  blame_engine();
  if (text::contains(finished.err, "executable file") && text::contains(finished.err, "not found"))
    require(options_.engine, finished, program.failure, "choose a base that has `python3` on its PATH");
  if (finished.ok()) return answer;
  if (const auto error = engine::docker::unreachable(options_.engine, finished.err)) throw Error(*error);
  std::string cause = finished.killed ? "it took too long" : with_terms(text::excerpt(finished.err));
  if (cause.empty()) cause = "it was killed, as happens when it runs out of memory";
  throw Error(ErrorKind::image_unusable, fmt::format("{}: {}", program.failure, cause));
}

Answer Builder::examine(const std::string& image, const Program& program) {
  return run_in_container(image, program, {"--user=65534:65534", "--read-only"});
}

Answer Builder::experiment(const std::string& image, const Program& program) {
  return run_in_container(image, program,
                          {"--user=65534:65534", "--read-only", "--tmpfs=/build:exec,mode=1777,size=1536m"});
}

Answer Builder::modify(const std::string& image, const Program& program) {
  // Enough to write whatever the base's modes and owners, and to run a package's code as another user.
  return run_in_container(image, program,
                          {"--user=0:0", "--cap-add=DAC_OVERRIDE", "--cap-add=FOWNER", "--cap-add=SETUID",
                           "--cap-add=SETGID", "--cap-add=KILL"});
}

std::string Builder::save(Size size, const Settings& env, const Settings& labels) {
  const auto counted = [&](Input files) -> Input {
    return [&, files = std::move(files), done = std::uint64_t{0}, shown = std::uint64_t{100}]() mutable {
      // The archive is a little larger than its files.
      const std::uint64_t percent =
          std::min<std::uint64_t>(100 * done / std::max<std::uint64_t>(size.bytes, 1), 99);
      if (std::exchange(shown, percent) != percent)
        progress(fmt::format("saving the image: {}% of {}", percent, to_string(size)));
      std::string piece = files();
      done += piece.size();
      return piece;
    };
  };
  const std::string failure = "can't read the prepared files";
  if (!engine::docker::dialect_of(options_.engine).exports_to_stdout) {
    const fs::path archive = folder_ / "image.tar";
    progress("saving the image");
    require(options_.engine, ask({"export", "--output=" + archive.string(), containers_.back()}), failure);
    return import(counted(input_from(archive)), env, labels);
  }
  // The export and the import take about as long as each other, so they run side by side.
  const auto exporter = engine::docker::start_client(options_.engine, {"export", containers_.back()});
  std::optional<process::Finished> exported;
  const process::Deadline deadline = process::after(step_timeout);
  const auto next_piece = [&] {
    std::string piece;
    while (piece.empty() && !exported) {
      std::array watched{pollfd{exporter->out.get(), POLLIN, 0}};
      process::wait_for(watched, process::next_check(deadline));
      const bool stopped = options_.cancel.cancelled() || process::passed(deadline);
      if (stopped || (watched[0].revents != 0 && !process::read_some(exporter->out.get(), piece, 1U << 18U)))
        exported = process::finish(*exporter, {.keep = 65536, .cancel = options_.cancel});
    }
    return piece;
  };
  // An archive that was cut short may be taken or refused. Either way the cause is the export's.
  const auto check_export = [&] {
    stop_if_cancelled();
    if (exported) require(options_.engine, *exported, failure);
  };
  std::string id;
  try {
    id = import(counted(next_piece), env, labels);
  } catch (const Error&) {
    check_export();
    throw;
  }
  check_export();
  return id;
}

std::string Builder::import(Input archive, const Settings& env, const Settings& labels) {
  // The message makes the id this build's own, even if another imports the same files at the same moment.
  std::vector<std::string> args{"import", "--message=" + folder_.filename().string()};
  for (const auto& [key, value] : env) args.push_back(change(options_.engine, "ENV", key, value));
  for (const auto& [key, value] : labels) args.push_back(change(options_.engine, "LABEL", key, value));
  args.emplace_back("-");
  stop_if_cancelled();
  // Not cancellable: the engine would go on, and keep an image whose id nobody knows.
  const auto imported = engine::docker::ask(options_.engine, std::move(args),
                                            {.timeout = step_timeout, .input = std::move(archive)});
  require(options_.engine, imported, "the engine didn't take the image");
  const auto words = text::split(imported.out, " \n");
  if (words.empty()) throw Error(ErrorKind::image_unusable, "the engine gave no id for the imported image");
  images_.emplace_back(words.back());
  stop_if_cancelled();
  return images_.back();
}

}  // namespace husk::image
