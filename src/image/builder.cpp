#include "image/builder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "engine/docker/client.hpp"
#include "engine/docker/diagnosis.hpp"
#include "engine/docker/hardening.hpp"
#include "engine/docker/seccomp.hpp"
#include "engine/evidence.hpp"
#include "guest/source.hpp"
#include "process/parallel.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::image {
namespace {

namespace fs = std::filesystem;

/// Long enough for gigabytes over a slow line. A build is watched by someone who can cancel it.
constexpr auto step_timeout = std::chrono::hours(1);
constexpr std::size_t answer_limit = std::size_t{4} << 20U;

void append(std::vector<std::string>& args, const std::vector<std::string>& more) {
  args.insert(args.end(), more.begin(), more.end());
}

std::vector<std::string> python_args(const Program& program) {
  // -I keeps the working directory, which may be an untrusted repository, off sys.path.
  std::vector<std::string> args{"-I", "-c", std::string(guest::source("image/launch.py"))};
  for (const std::string& module : program.modules) {
    append(args, {module, std::string(guest::source("image/" + module + ".py"))});
  }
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
  std::string pending;
  std::size_t total = 0;
  const auto on_out = [&](std::string_view piece) {
    total += piece.size();
    if (total > answer_limit)
      throw Error(ErrorKind::image_unusable, program.failure + " (it printed too much)");
    pending += piece;
    const std::size_t whole = pending.rfind('\n') + 1;
    for (const std::string_view line : text::split(std::string_view(pending).substr(0, whole), "\n")) {
      const std::string_view key = line.substr(0, line.find(' '));
      const std::string_view value = text::trim(line.substr(key.size()));
      if (key == "step") {
        progress(value);
      } else if (key == "note") {
        notice(value);
      } else {
        answer.add(key, value);
      }
    }
    pending.erase(0, whole);
  };
  finished = process::finish(
      child, {.timeout = step_timeout, .input = program.input, .on_out = on_out, .cancel = options_.cancel});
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
    throw Error(ErrorKind::image_unusable, fmt::format("{}: {}", program.failure, cause));
  }
  return answer;
}

Answer Builder::run_in_container(const std::string& image, const Program& program,
                                 const std::vector<std::string>& flags) {
  // The earlier steps' containers go now, so that a kill leaves at most one. clean_up() tries again.
  remove_containers();
  if (confinement_.empty()) confinement_ = confinement(options_);
  stop_if_cancelled();
  containers_.push_back(engine::new_container_name());
  std::vector<std::string> args{"create", "--interactive", "--name=" + containers_.back(),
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
  Answer answer = converse(*engine::docker::start_client(
                               options_.engine, {"start", "--attach", "--interactive", containers_.back()}),
                           program, finished);
  blame_engine();
  const bool no_python =
      text::contains(finished.err, "executable file") && text::contains(finished.err, "not found");
  require(options_.engine, finished, program.failure,
          no_python ? "choose a base that has `python3` on its PATH" : "");
  return answer;
}

Answer Builder::examine(const std::string& image, const Program& program) {
  return run_in_container(image, program, {"--user=65534:65534", "--read-only"});
}

Answer Builder::modify(const std::string& image, const Program& program, const fs::path& archive) {
  // Enough to write whatever the base's modes and owners, and to run a package's code as another user.
  Answer answer = run_in_container(image, program,
                                   {"--user=0:0", "--cap-add=DAC_OVERRIDE", "--cap-add=FOWNER",
                                    "--cap-add=SETUID", "--cap-add=SETGID", "--cap-add=KILL"});
  progress("saving the image");
  const std::string failure = "can't read the prepared files";
  if (!engine::docker::dialect_of(options_.engine).exports_to_stdout) {
    require(options_.engine, ask({"export", "--output=" + archive.string(), containers_.back()}), failure);
    return answer;
  }
  // Docker from a snap has a /tmp of its own, so it isn't given a path.
  std::ofstream file(archive, std::ios::binary);
  const auto save = [&](std::string_view piece) {
    if (!(file << piece).flush()) throw no_room(archive);
  };
  require(options_.engine, ask({"export", containers_.back()}, {.on_out = save}), failure);
  return answer;
}

std::string Builder::import(const fs::path& archive, const Settings& env, const Settings& labels) {
  // The message makes the id this build's own, even if another imports the same files at the same moment.
  std::vector<std::string> args{"import", "--message=" + folder_.filename().string()};
  for (const auto& [key, value] : env) args.push_back(change(options_.engine, "ENV", key, value));
  for (const auto& [key, value] : labels) args.push_back(change(options_.engine, "LABEL", key, value));
  args.emplace_back("-");
  stop_if_cancelled();
  // Not cancellable: the engine would go on, and keep an image whose id nobody knows.
  const auto imported = engine::docker::ask(options_.engine, std::move(args),
                                            {.timeout = step_timeout, .input = input_from(archive)});
  require(options_.engine, imported, "the engine didn't take the image");
  const auto words = text::split(imported.out, " \n");
  if (words.empty()) throw Error(ErrorKind::image_unusable, "the engine gave no id for the imported image");
  images_.emplace_back(words.back());
  stop_if_cancelled();
  return images_.back();
}

std::function<std::string()> input_from(const fs::path& file) {
  return [file, stream = std::make_shared<std::ifstream>(file, std::ios::binary)] {
    std::string piece(std::size_t{1} << 18U, '\0');
    stream->read(piece.data(), std::ssize(piece));
    if (stream->fail() && !stream->eof()) {
      throw Error(ErrorKind::image_unusable, "can't read " + text::quote(file.string()));
    }
    piece.resize(static_cast<std::size_t>(stream->gcount()));
    return piece;
  };
}

}  // namespace husk::image
