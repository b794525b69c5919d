#pragma once

#include "batch/file.hpp"
#include "batch/source.hpp"

namespace husk::batch {

inline constexpr Size longest_job_line = MiB(128);

/// A line that is wrong gives an entry with an error. `folder` is the jobs file's, with no link in it. Jobs
/// from a pipe have none, and so can't name a script.
Entry parse_job(const Line& line, const std::optional<std::filesystem::path>& folder);

}  // namespace husk::batch
