#include "sandbox_flags.hpp"

#include <unistd.h>

#include <fmt/format.h>
#include <husk/image.hpp>

#include <thread>

#include "build_steps.hpp"
#include "console.hpp"
#include "outline.hpp"
#include "text/printable.hpp"

namespace husk::cli {
namespace {

InputFile parse_file(const std::string& value) {
  const std::size_t colon = value.rfind(':');
  std::error_code absent;
  if (colon == std::string::npos || std::filesystem::exists(value, absent))
    return InputFile::from_path(value);
  return InputFile::from_path(value.substr(0, colon), value.substr(colon + 1));
}

/// A flag whose value `take` parses and stores. The flag's name is put before its complaint.
CLI::Option* add_parsed(CLI::App& command, const std::string& name,
                        std::function<void(const std::string&)> take, const std::string& help) {
  const auto take_and_name = [name, take = std::move(take)](const std::string& value) {
    try {
      take(value);
    } catch (const Error& error) {
      throw error.after(name + ": ");
    }
  };
  return command.add_option_function<std::string>(name, take_and_name, help);
}

}  // namespace

CLI::Option* add_duration_flag(CLI::App& command, const std::string& name, Seconds& value,
                               const std::string& help) {
  return add_parsed(
             command, name, [&value](const std::string& text) { value = parse_duration(text); }, help)
      ->type_name("TIME");
}

CLI::Option* add_size_flag(CLI::App& command, const std::string& name, std::function<void(Size)> store,
                           const std::string& help) {
  return add_parsed(
             command, name, [store = std::move(store)](const std::string& text) { store(parse_size(text)); },
             help)
      ->type_name("SIZE");
}

void add_cpu_time_flag(CLI::App& command, Options& options) {
  add_parsed(
      command, "--cpu-time", [&options](const std::string& text) { options.cpu_time = parse_duration(text); },
      "CPU time, of all the script's processes together [no limit]")
      ->type_name("TIME")
      ->group("Limits");
}

void add_pool_flags(CLI::App& command, int& jobs, bool& reuse, std::vector<std::string>& preload) {
  jobs = static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, 16U));
  command.add_option("--jobs", jobs, "How many run at once [the host's CPUs, up to 16]")->type_name("N");
  command.add_flag("--reuse", reuse,
                   "Let a container serve many jobs: only for jobs that may know of each other");
  command.add_option("--preload", preload, "Import a module ahead of each job")
      ->allow_extra_args(false)
      ->type_name("MODULE");
}

void add_engine_flag(CLI::App& command, std::function<void(Engine)> store) {
  const auto take = [store = std::move(store)](const std::string& name) { store(parse_engine(name)); };
  offer(add_parsed(command, "--engine", take, "docker, podman or kubernetes [docker]"),
        {"docker", "podman", "kubernetes"})
      ->envname("HUSK_ENGINE")
      ->type_name("NAME");
}

void add_env_flag(CLI::App& command, std::map<std::string, std::string>& env) {
  const auto take = [&env](const std::vector<std::string>& entries) {
    for (const std::string& entry : entries) {
      const std::size_t equals = entry.find('=');
      if (equals == std::string::npos) {
        throw Error(ErrorKind::invalid_input,
                    "--env " + text::quote(entry) +
                        " has no value: write NAME=VALUE, since husk passes on none of your variables");
      }
      env[entry.substr(0, equals)] = entry.substr(equals + 1);
    }
  };
  command.add_option_function<std::vector<std::string>>("--env", take, "Set a variable for the script")
      ->allow_extra_args(false)
      ->type_name("NAME=VALUE");
}

void add_file_flags(CLI::App& command, Options& options) {
  const auto take = [&](const std::vector<std::string>& values) {
    std::ranges::transform(values, std::back_inserter(options.files), parse_file);
  };
  for (CLI::Option* flag : {
           command
               .add_option_function<std::vector<std::string>>("--file", take,
                                                              "Put a file or folder in the working directory")
               ->allow_extra_args(false)
               ->type_name("PATH[:NAME]"),
           command
               .add_option_function<std::string>(
                   "--out", [&](const std::string& path) { options.out_dir = path; },
                   "Keep the files that the script made or changed")
               ->type_name("DIR"),
           command.add_flag("--overwrite", options.overwrite, "Replace files that are in DIR already"),
       }) {
    flag->group("Files");
  }
}

void add_observe_flags(CLI::App& command, Options& options, std::set<Category>& fail_on) {
  command.add_flag_callback("--observe", [&] { options.observe = true; }, "Report what the script tries");
  const auto without_files = [&] {
    options.observe = true;
    options.watch_files = false;
  };
  command.add_flag_callback("--no-watch-files", without_files,
                            "Observe all but the calls on files, which is faster");
  const auto take = [&](const std::string& names) {
    fail_on = parse_categories(names);
    options.observe = true;
  };
  std::vector<std::string> choices{"all"};
  for (const Category category : parse_categories("all")) choices.emplace_back(to_string(category));
  offer(add_parsed(command, "--fail-on", take,
                   "Observe, and fail on an incomplete report or on any of: network, fs_write, fs_read, "
                   "process_spawn, privilege, opaque_escape_hatch, all"),
        choices)
      ->multi_option_policy(CLI::MultiOptionPolicy::Join)
      ->delimiter(',')
      ->type_name("A,B");
}

void add_sandbox_flags(CLI::App& command, Options& options) {
  for (CLI::Option* limit : {
           add_duration_flag(command, "--timeout", options.timeout, "Wall time: seconds, or 500ms, 2m [10]"),
           add_size_flag(
               command, "--memory", [&](Size size) { options.memory = size; }, "Memory, with no swap [256m]"),
           command
               .add_option_function<double>(
                   "--cpus", [&](double cpus) { options.cpus = cpus; }, "CPUs [1]")
               ->type_name("N"),
           command
               .add_option_function<int>(
                   "--pids", [&](int pids) { options.pids = pids; }, "Processes and threads [64]")
               ->type_name("N"),
           add_size_flag(
               command, "--tmp-size", [&](Size size) { options.tmp_size = size; },
               "/tmp, which holds the working directory [a quarter of the memory]"),
           add_size_flag(
               command, "--max-output", [&](Size size) { options.max_output = size; },
               "Output, for each stream [8m]"),
           add_duration_flag(command, "--start-timeout", options.start_timeout,
                             "How long the engine may take to start a container [30]"),
       }) {
    limit->group("Limits");
  }
  command.add_option("--image", options.image, fmt::format("The image to run in [{}]", default_image))
      ->envname("HUSK_IMAGE")
      ->type_name("NAME");
  add_engine_flag(command, [&](Engine engine) { options.engine = engine; });
  command
      .add_option("--runtime", options.runtime,
                  "The engine's runtime: runsc is gVisor. In Kubernetes, a RuntimeClass")
      ->envname("HUSK_RUNTIME")
      ->type_name("NAME");
  command.add_option("--namespace", options.kubernetes_namespace, "The Kubernetes namespace [the context's]")
      ->envname("HUSK_NAMESPACE")
      ->type_name("NAME");
}

bool build_default_image_if_missing(const Options& options) {
  const ContainerOptions container = options.container();
  if (container.engine == Engine::kubernetes) return false;
  if (container.image != default_image || image_exists(default_image, container.engine)) return false;
  say(fmt::format("there is no image {} yet: building it once from {}, which is pulled if need be",
                  default_image, default_base));
  build_showing_steps({.engine = container.engine, .replace = false, .cancel = options.cancel});
  return true;
}

}  // namespace husk::cli
