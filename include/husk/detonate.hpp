#pragma once

#include <husk/error.hpp>
#include <husk/options.hpp>
#include <husk/result.hpp>

#include <filesystem>
#include <string_view>

#pragma GCC visibility push(default)
namespace husk {

/// Runs Python code as /tmp/work/main.py in a new container, which is gone when this returns or throws.
///
/// Whatever the script does gives a Result. An Error means that husk itself failed or was called wrongly.
/// Safe to call from many threads. Prints nothing, and changes no process-wide state.
Result detonate(std::string_view code, const Options& options = {});

/// The same for a file, which keeps its name. Files beside it go in only through Options::files.
Result detonate_file(const std::filesystem::path& script, const Options& options = {});

/// The same, with the job, the container and the caller's handles apart.
Result run_job(Job job, const ContainerOptions& container = {}, Handles handles = {});

}  // namespace husk
#pragma GCC visibility pop
