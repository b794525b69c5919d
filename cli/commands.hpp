// Each subcommand adds itself to the program, with a callback that leaves its exit code in `exit_code`.
// A husk::Error that escapes the callback is printed, and the program exits with 125.
#pragma once

#include <CLI/CLI.hpp>

#include <string>
#include <vector>

namespace husk::cli {

/// `script_args` are the words after "--", which the parser never sees.
void add_run(CLI::App& program, int& exit_code, const std::vector<std::string>& script_args);
void add_batch(CLI::App& program, int& exit_code);
void add_image(CLI::App& program, int& exit_code);
void add_prove(CLI::App& program, int& exit_code);
void add_scan(CLI::App& program, int& exit_code);
void add_confirm(CLI::App& program, int& exit_code);
void add_mcp(CLI::App& program, int& exit_code);
void add_serve(CLI::App& program);

/// `completion` and `man`, which describe whatever subcommands the program has when they run.
void add_manuals(CLI::App& program);

}  // namespace husk::cli
