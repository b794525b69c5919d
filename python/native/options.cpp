#include "options.hpp"

#include "values.hpp"

namespace husk::python {
namespace {

/// A callback for the library that hands its argument, as an `Owned`, to the Python callback of this name.
template <class Owned, class Given>
void take_callback(Keywords& keywords, const char* name, const Call& call,
                   std::function<void(Given)>& field) {
  if (!keywords.has_callback(name)) return;
  field = [call, name](Given argument) {
    if constexpr (std::is_same_v<Owned, Bytes>) {
      call.tell(name, later(Bytes{std::string(argument)}));
    } else {
      call.tell(name, later(Owned(argument)));
    }
  };
}

template <class Flat>
void take_container(Keywords& keywords, Flat& options) {
  keywords.take("memory", options.memory);
  keywords.take("cpus", options.cpus);
  keywords.take("pids", options.pids);
  keywords.take("tmp_size", options.tmp_size);
  keywords.take("image", options.image);
  keywords.take("engine", options.engine);
  keywords.take("runtime", options.runtime);
  keywords.take("kubernetes_namespace", options.kubernetes_namespace);
  keywords.take("start_timeout", options.start_timeout);
}

template <class Flat>
void take_setting(Keywords& keywords, Flat& options) {
  keywords.take("env", options.env);
  keywords.take("observe", options.observe);
  keywords.take("watch_files", options.watch_files);
}

template <class Flat>
void take_limits(Keywords& keywords, const Call& call, Flat& options) {
  keywords.take("timeout", options.timeout);
  keywords.take("input", options.input);
  keywords.take("max_output", options.max_output);
  keywords.take("merge_output", options.merge_output);
  keywords.take("collect_files", options.collect_files);
  keywords.take("max_files", options.max_files);
  keywords.take("max_files_size", options.max_files_size);
  options.cancel = call.token();
}

template <class Flat>
void take_destinations(Keywords& keywords, const Call& call, Flat& options) {
  take_callback<Bytes>(keywords, "on_stdout", call, options.on_out);
  take_callback<Bytes>(keywords, "on_stderr", call, options.on_err);
  keywords.take("out_dir", options.out_dir);
  keywords.take("overwrite", options.overwrite);
}

void take_job(Keywords& keywords, const Call& call, Options& options) {
  take_limits(keywords, call, options);
  take_setting(keywords, options);
  keywords.take("cpu_time", options.cpu_time);
  keywords.take("args", options.args);
  keywords.take("files", options.files);
  std::optional<Code> test;
  keywords.take("test", test);
  if (test) options.test = std::move(test->text);
}

}  // namespace

Options run_options(Keywords keywords, const Call& call) {
  Options options;
  take_job(keywords, call, options);
  take_container(keywords, options);
  take_destinations(keywords, call, options);
  keywords.take("input_fd", options.input_fd);
  keywords.take("keep_output", options.keep_output);
  keywords.finish();
  return options;
}

Options prove_options(Keywords keywords, const Call& call) {
  Options options{.cancel = call.token()};
  keywords.take("timeout", options.timeout);
  take_container(keywords, options);
  keywords.finish();
  return options;
}

PoolOptions pool_options(Keywords keywords) {
  PoolOptions options;
  keywords.take("size", options.size);
  keywords.take("reuse_containers", options.reuse_containers);
  keywords.take("preload", options.preload);
  take_container(keywords, options);
  take_setting(keywords, options);
  keywords.finish();
  return options;
}

SessionOptions session_options(Keywords keywords, const Call& call) {
  SessionOptions options{.cancel = call.token()};
  take_container(keywords, options);
  take_setting(keywords, options);
  keywords.take("files", options.files);
  keywords.take("idle_timeout", options.idle_timeout);
  keywords.take("lifetime", options.lifetime);
  keywords.finish();
  return options;
}

CellOptions cell_options(Keywords keywords, const Call& call) {
  CellOptions options;
  take_limits(keywords, call, options);
  take_destinations(keywords, call, options);
  keywords.finish();
  return options;
}

JudgeOptions judge_options(Keywords keywords, const Call& call) {
  JudgeOptions options;
  take_job(keywords, call, options.each);
  keywords.take("fail_on", options.fail_on);
  keywords.finish();
  return options;
}

BatchOptions batch_options(Keywords keywords, const Call& call) {
  BatchOptions options{.wording = in_python};
  keywords.take("workers", options.jobs);
  keywords.take("reuse_containers", options.reuse_containers);
  keywords.take("preload", options.preload);
  keywords.take("shard", options.shard);
  keywords.take("fail_on", options.fail_on);
  keywords.take("results_file", options.results);
  keywords.take("resume", options.resume);
  keywords.take("junit_file", options.junit);
  take_callback<JobResult>(keywords, "on_result", call, options.on_result);
  take_callback<BatchSummary>(keywords, "on_progress", call, options.on_progress);
  take_job(keywords, call, options.each);
  take_container(keywords, options.each);
  keywords.finish();
  return options;
}

ImageOptions image_options(Keywords keywords, const Call& call) {
  ImageOptions options{.cancel = call.token()};
  keywords.take("name", options.name);
  keywords.take("pip", options.pip);
  keywords.take("requirements", options.requirements);
  keywords.take("extras", options.extras);
  keywords.take("groups", options.groups);
  keywords.take("project", options.project);
  keywords.take("allow_index", options.allow_index);
  keywords.take("wheels", options.wheels);
  keywords.take("build_timeout", options.build_timeout);
  keywords.take("fonts", options.fonts);
  keywords.take("base", options.base);
  keywords.take("from_host", options.from_host);
  keywords.take("python", options.python);
  keywords.take("rebuild", options.rebuild);
  keywords.take("replace", options.replace);
  keywords.take("engine", options.engine);
  keywords.take("runtime", options.runtime);
  take_callback<std::string>(keywords, "on_progress", call, options.on_progress);
  take_callback<std::string>(keywords, "on_notice", call, options.on_notice);
  keywords.finish();
  return options;
}

}  // namespace husk::python
