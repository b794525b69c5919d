#include <husk/options.hpp>

#include "choices.hpp"

namespace husk {

ContainerOptions Options::container() const {
  return chosen(*this);
}

Job Options::job(Job script) const {
  Job job{.code = std::move(script.code),
          .name = std::move(script.name),
          .test = test,
          .input = input,
          .args = args,
          .env = env,
          .timeout = timeout,
          .cpu_time = cpu_time,
          .max_output = max_output,
          .merge_output = merge_output,
          .observe = observe,
          .watch_files = watch_files,
          .collect_files = collect_files,
          .max_files = max_files,
          .max_files_size = max_files_size};
  for (const InputFile& file : files) {
    if (!file.path) job.files.push_back({file.name, file.content});
  }
  return job;
}

Handles Options::handles() const {
  Handles handles{.input_fd = input_fd,
                  .on_out = on_out,
                  .on_err = on_err,
                  .keep_output = keep_output,
                  .out_dir = out_dir,
                  .overwrite = overwrite,
                  .cancel = cancel};
  for (const InputFile& file : files) {
    if (file.path) handles.paths.push_back({*file.path, file.name});
  }
  return handles;
}

Options Options::in(const ContainerOptions& container) {
  return choosing<Options>(container);
}

}  // namespace husk
