#include <husk/detonate.hpp>

#include <future>

#include "run/ending.hpp"
#include "run/sandbox.hpp"

namespace husk {

Result run::run_alone(Task& task, const engine::Driver& driver, const ContainerOptions& container,
                      const Overrides& overrides) {
  const auto run_and_remove = [&]() -> Result {
    if (task.cancelled()) return {.outcome = Outcome::cancelled};
    Sandbox sandbox(driver, container, overrides, wall_limit(task.job));
    Result result;
    try {
      result = sandbox.run(task);
    } catch (const Error& error) {
      sandbox.remove(error);
      throw;
    }
    sandbox.remove();
    return result;
  };
  if (!task.output.has_callbacks()) return run_and_remove();

  // The callbacks keep this thread, so that one which blocks can't hold up the deadline.
  std::future<Result> result = std::async(std::launch::async, [&] {
    const std::unique_ptr<OutputQueue, void (*)(OutputQueue*)> closer(
        &task.output, [](OutputQueue* queue) { queue->close(); });
    return run_and_remove();
  });
  return deliver_and_get(task.output, result);
}

Result run::run_job(Job job, const ContainerOptions& container, Handles handles, const Overrides& overrides) {
  container.check();
  Task task(std::move(job), std::move(handles), container);
  return run_alone(task, engine::driver_for(container), container, overrides);
}

Result run::detonate(Job script, const Options& options, const Overrides& overrides) {
  return run_job(options.job(std::move(script)), options.container(), options.handles(), overrides);
}

Result run_job(Job job, const ContainerOptions& container, Handles handles) {
  return run::run_job(std::move(job), container, std::move(handles), {});
}

Result detonate(std::string_view code, const Options& options) {
  return run::detonate({.code = std::string(code)}, options);
}

Result detonate_file(const std::filesystem::path& script, const Options& options) {
  return run::detonate(Job::from_file(script), options);
}

}  // namespace husk
