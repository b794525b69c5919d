// What `husk run` says about a result, and how it exits.
#pragma once

#include <husk/options.hpp>
#include <husk/result.hpp>

#include <string>
#include <vector>

namespace husk::cli {

inline constexpr std::string_view installs_nothing =
    "a run installs nothing: for packages, use `husk image build NAME --pip PACKAGE` and then `--image NAME`";

/// Lines for stderr. `err_tail` is the end of the script's own stderr.
std::vector<std::string> remarks_on(const Result& result, const Options& options, std::string_view err_tail);

int exit_code_for(const Result& result);

}  // namespace husk::cli
