// Each subcommand adds itself to the program, with a callback that leaves its exit code in `exit_code`.
// A husk::Error that escapes the callback is printed, and the program exits with 125.
#pragma once

#include <CLI/CLI.hpp>

namespace husk::cli {

void add_run(CLI::App& program, int& exit_code);
void add_image(CLI::App& program, int& exit_code);

}  // namespace husk::cli
