// What goes into a container ahead of a job's release.
#pragma once

#include "run/link.hpp"
#include "run/task.hpp"

namespace husk::run {

void upload_files(Link& link, const files::Inputs& inputs, const std::function<void()>& flush);

/// Sends the job's files. Its stdin goes too if all of that is known and at most `room`, and this returns
/// whether it did. `flush` waits until the link has taken most of what it holds.
bool upload(Link& link, const Task& task, Size room, const std::function<void()>& flush);

}  // namespace husk::run
