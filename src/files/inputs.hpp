// Decides what goes into the working directory, before anything is started.
#pragma once

#include <husk/files.hpp>
#include <husk/job.hpp>

#include <map>
#include <vector>

namespace husk::files {

struct Input {
  enum class Kind { folder, memory, disk };
  Kind kind = Kind::folder;
  std::string_view content{};    ///< Points into the job.
  std::filesystem::path path{};  ///< With no link in it.
  std::uint64_t size = 0;
};

struct Inputs {
  std::map<std::string, Input> entries;  ///< By name, so that a folder comes before what it holds.
  std::vector<SkippedFile> left_out;
};

/// Throws invalid_input for a missing path, a bad or repeated name, or more than `tmp_size` holds. A job with
/// no name stands for a session, which has no script.
Inputs plan_inputs(const Job& job, const std::vector<Handles::Path>& paths, Size tmp_size);

}  // namespace husk::files
