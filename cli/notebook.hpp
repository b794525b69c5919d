#pragma once

#include <husk/options.hpp>
#include <husk/result.hpp>

namespace husk::cli {

bool names_a_notebook(const std::filesystem::path& file);

/// The code cells, in order. Throws invalid_input unless it is a notebook of Python with some code.
std::vector<std::string> read_notebook(const std::filesystem::path& file);

/// Runs the cells in one session up to the first that fails, and gives one result for all, as a script's. The
/// limits are the whole notebook's. Values and text displays join stdout, and a traceback joins stderr.
Result run_notebook(const std::vector<std::string>& cells, const Options& options);

}  // namespace husk::cli
