#pragma once

#include <husk/container.hpp>
#include <husk/job.hpp>

#include "files/inputs.hpp"
#include "files/returned_files.hpp"
#include "observe/recorder.hpp"
#include "run/output_queue.hpp"

namespace husk::run {

/// One job with its handles, checked and ready for a container. The constructor throws invalid_input.
struct Task {
  Task(Job its_job, Handles its_handles, const ContainerOptions& container)
      : job((its_job.check(), std::move(its_job))),
        handles(std::move(its_handles)),
        stall_timeout(container.start_timeout),
        inputs(files::plan_inputs(job, handles.paths, container.tmp_size)),
        returned(job, handles, container.tmp_size),
        output(handles),
        recorder(observe::Homes(job.env), job.watch_files) {}

  [[nodiscard]] bool cancelled() const {
    return handles.cancel.cancelled() || output.abandoned() || pool_closed.cancelled();
  }

  const Job job;
  const Handles handles;
  const Seconds stall_timeout;  ///< While its files come back.
  const files::Inputs inputs;
  files::ReturnedFiles returned;
  OutputQueue output;
  observe::Recorder recorder;
  CancelToken pool_closed;
  /// Something came back from the script, or was taken from its input_fd, so it can't be started over.
  bool under_way = false;
};

}  // namespace husk::run
