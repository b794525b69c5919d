// For a job that runs in another process or on another machine, where the caller's paths mean nothing.
#pragma once

#include <husk/error.hpp>
#include <husk/job.hpp>
#include <husk/result.hpp>

#pragma GCC visibility push(default)
namespace husk {

/// Reads Handles::paths into the job's files, by the rules of a run, and returns what those leave out.
/// Throws invalid_input, also if the files wouldn't fit in a /tmp of `room`, or Handles::out_dir is unusable.
std::vector<SkippedFile> pack_files(Job& job, const Handles& handles, Size room);

/// Moves the contents of the result's files beneath Handles::out_dir, if that is set, by the rules of a run.
/// No name is trusted. What can't be kept goes to Result::skipped_files.
void unpack_files(Result& result, const Handles& handles);

}  // namespace husk
#pragma GCC visibility pop
