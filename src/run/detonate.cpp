#include <husk/detonate.hpp>

#include <future>

#include "run/sandbox.hpp"

namespace husk {
namespace {

Result run_and_remove(run::Job& job, const engine::Spec& spec, const run::Seam& seam) {
  if (job.cancelled()) return {.outcome = Outcome::cancelled};
  run::Sandbox sandbox(spec, job.options.start_timeout, seam);
  Result result;
  try {
    result = sandbox.run(job);
  } catch (const Error& error) {
    sandbox.remove_and_throw(error);
  }
  sandbox.remove();
  return result;
}

}  // namespace

Result run::detonate(Script script, const Options& options, const Seam& seam) {
  const engine::Spec spec = container_spec(options);
  Job job(std::move(script), options, spec);
  if (!job.output.has_callbacks()) return run_and_remove(job, spec, seam);

  // The callbacks keep this thread, so that one which blocks can't hold up the deadline.
  std::future<Result> result = std::async(std::launch::async, [&] {
    const std::unique_ptr<OutputQueue, decltype([](OutputQueue* queue) { queue->close(); })> closer(
        &job.output);
    return run_and_remove(job, spec, seam);
  });
  return deliver_and_get(job.output, result);
}

Result detonate(std::string_view code, const Options& options) {
  return run::detonate(run::script_from_code(code), options);
}

Result detonate_file(const std::filesystem::path& script, const Options& options) {
  return run::detonate(run::script_from_file(script), options);
}

}  // namespace husk
