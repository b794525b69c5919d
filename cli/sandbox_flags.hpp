// What every command that runs code has in common.
#pragma once

#include <CLI/CLI.hpp>
#include <husk/options.hpp>
#include <husk/report.hpp>

namespace husk::cli {

/// Adds the limits, --image, --engine and --runtime. Parsing stores them in `options`.
void add_sandbox_flags(CLI::App& command, Options& options);

/// Adds --cpu-time.
void add_cpu_time_flag(CLI::App& command, Options& options);

/// Adds --jobs, whose default is the number of CPUs, --reuse and --preload.
void add_pool_flags(CLI::App& command, int& jobs, bool& reuse, std::vector<std::string>& preload);

/// Adds --engine alone.
void add_engine_flag(CLI::App& command, std::function<void(Engine)> store);

/// Adds --env NAME=VALUE, which may be repeated.
void add_env_flag(CLI::App& command, std::map<std::string, std::string>& env);

/// Adds --file, --out and --overwrite.
void add_file_flags(CLI::App& command, Options& options);

/// Adds --observe, and --no-watch-files and --fail-on, which imply it.
void add_observe_flags(CLI::App& command, Options& options, std::set<Category>& fail_on);

/// Adds a flag that takes a size with its unit.
CLI::Option* add_size_flag(CLI::App& command, const std::string& name, std::function<void(Size)> store,
                           const std::string& help);

CLI::Option* add_duration_flag(CLI::App& command, const std::string& name, Seconds& value,
                               const std::string& help);

/// Builds the default image, and says so, if the options call for it and the engine lacks it. True if it did.
bool build_default_image_if_missing(const Options& options);

}  // namespace husk::cli
