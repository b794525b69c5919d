#pragma once

#include <husk/options.hpp>

#include "engine/spec.hpp"
#include "files/inputs.hpp"
#include "files/returned_files.hpp"
#include "observe/recorder.hpp"
#include "run/output_queue.hpp"
#include "run/script.hpp"
#include "run/settings.hpp"

namespace husk::run {

/// One script with its options, checked and ready for a container. The constructor throws invalid_input.
struct Job {
  /// `job_options` must outlive the job.
  Job(Script job_script, const Options& job_options, const engine::Spec& spec)
      : script(std::move(job_script)),
        options((check_job_options(job_options), job_options)),
        inputs(files::plan_inputs(script, options.files, spec.tmp_size, options.test)),
        returned(options, spec.tmp_size),
        output(options),
        recorder(observe::Homes(options.env), options.watch_files) {
    if (options.test) check_test(*options.test);
  }

  [[nodiscard]] bool cancelled() const {
    return options.cancel.cancelled() || output.abandoned() || pool_closed.cancelled();
  }

  const Script script;
  const Options& options;
  const files::Inputs inputs;
  files::ReturnedFiles returned;
  OutputQueue output;
  observe::Recorder recorder;
  CancelToken pool_closed;
  /// Something came back from the script, or was taken from its input_fd, so it can't be started over.
  bool under_way = false;
};

}  // namespace husk::run
