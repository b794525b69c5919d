#include <husk/pool.hpp>

#include <fmt/format.h>

#include "engine/docker/client.hpp"
#include "pool/pool_worker.hpp"
#include "text/printable.hpp"

namespace husk {
namespace {

constexpr int largest_pool = 1024;

/// The options of a job that takes its container from the pool.
Options in_pool(Options options, const PoolOptions& pool) {
  const auto inherit = [](auto& own, const auto& pools) {
    if (own == std::decay_t<decltype(own)>()) own = pools;
  };
  inherit(options.memory, pool.memory);
  inherit(options.cpus, pool.cpus);
  inherit(options.pids, pool.pids);
  inherit(options.tmp_size, pool.tmp_size);
  inherit(options.image, pool.image);
  inherit(options.engine, pool.engine);
  inherit(options.runtime, pool.runtime);
  if (!options.observe) options.watch_files = pool.watch_files;
  inherit(options.observe, pool.observe);
  options.env.insert(pool.env.begin(), pool.env.end());
  return options;
}

engine::Spec checked_spec(const PoolOptions& pool) {
  if (pool.size < 1 || pool.size > largest_pool || pool.max_queue < 1) {
    throw Error(ErrorKind::invalid_input,
                fmt::format("a pool needs from 1 to {} containers (--jobs), and a queue of at least 1",
                            largest_pool));
  }
  for (const std::string& module : pool.preload) {
    if (module.empty() || module.size() > 256 || text::printable(module) != module) {
      throw Error(ErrorKind::invalid_input, "--preload " + text::quote(module) + " isn't a module's name");
    }
  }
  const Options options = in_pool({.start_timeout = pool.start_timeout}, pool);
  run::check_job_options(options);
  return run::container_spec(options);
}

}  // namespace

class Pool::State {
 public:
  explicit State(const PoolOptions& options)
      : options_(options),
        spec_(checked_spec(options)),
        queue_(options.max_queue, options.size, options.expected_jobs.value_or(SIZE_MAX)) {}

  void start() {
    const run::Preparation preparation{.env = options_.env,
                                       .observe = options_.observe,
                                       .watch_files = options_.watch_files,
                                       .preload = options_.preload,
                                       .pooled = true,
                                       .reuse = options_.reuse_containers};
    for (int i = 0; i < options_.size; ++i) {
      workers_.push_back(std::async(std::launch::async, &run::PoolWorker::work,
                                    run::PoolWorker(queue_, spec_, options_.start_timeout, preparation)));
    }
    watcher_ = std::async(std::launch::async, &run::JobQueue::watch_for_cancellation, &queue_);
    // A sweep that fails is left for the next one, so nobody asks for this result.
    sweeper_ = std::async(std::launch::async, engine::sweep_leftovers, spec_.engine);
  }

  run::TicketPtr ticket_for(run::Script script, const Options& given) const {
    Options options = in_pool(given, options_);
    if (run::container_spec(options) != spec_) {
      throw Error(ErrorKind::invalid_input,
                  "a job can't change a pool's memory, CPUs, processes, /tmp, image, engine or runtime: "
                  "leave those empty, or make another pool");
    }
    return std::make_shared<run::Ticket>(std::move(script), std::move(options), spec_);
  }

  Result run(run::Script script, const Options& options) {
    const run::TicketPtr ticket = ticket_for(std::move(script), options);
    std::future<Result> result = ticket->promise.get_future();
    queue_.submit(ticket);
    return ticket->job.output.has_callbacks() ? run::deliver_and_get(ticket->job.output, result)
                                              : result.get();
  }

  std::future<Result> run_async(run::Script script, const Options& options) {
    const run::TicketPtr ticket = ticket_for(std::move(script), options);
    std::future<Result> result = ticket->promise.get_future();
    queue_.submit(ticket);
    if (!ticket->job.output.has_callbacks()) return result;
    return std::async(std::launch::async, [ticket, result = std::move(result)]() mutable {
      return run::deliver_and_get(ticket->job.output, result);
    });
  }

  void wait_until_ready() { queue_.await_idle_workers(); }

  void close() {
    queue_.close();
    const std::scoped_lock lock(closing_);
    std::vector<std::string> leftovers;
    for (auto& worker : std::exchange(workers_, {})) {
      for (std::string& name : worker.get()) leftovers.push_back(std::move(name));
    }
    for (const std::string& name : leftovers) engine::remove_container(spec_.engine, name);
  }

 private:
  const PoolOptions options_;
  const engine::Spec spec_;
  run::JobQueue queue_;
  std::mutex closing_;
  std::vector<std::future<std::vector<std::string>>> workers_;
  std::future<void> watcher_;
  std::future<void> sweeper_;
};

PoolOptions PoolOptions::like(const Options& options) {
  return {.memory = options.memory,
          .cpus = options.cpus,
          .pids = options.pids,
          .tmp_size = options.tmp_size,
          .image = options.image,
          .engine = options.engine,
          .runtime = options.runtime,
          .start_timeout = options.start_timeout,
          .env = options.env,
          .observe = options.observe,
          .watch_files = options.watch_files};
}

Pool::Pool(const PoolOptions& options) : state_(std::make_unique<State>(options)) {
  try {
    state_->start();
  } catch (const std::system_error& error) {
    state_->close();
    throw Error(ErrorKind::sandbox_failed,
                fmt::format("can't start the pool's threads ({}): make it smaller", error.what()));
  }
}

Pool::~Pool() {
  try {
    close();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): see the declaration
  }
}

void Pool::wait_until_ready() {
  state_->wait_until_ready();
}

Result Pool::detonate(std::string_view code, const Options& options) {
  return state_->run(run::script_from_code(code), options);
}

Result Pool::detonate_file(const std::filesystem::path& script, const Options& options) {
  return state_->run(run::script_from_file(script), options);
}

std::future<Result> Pool::detonate_async(std::string_view code, const Options& options) {
  return state_->run_async(run::script_from_code(code), options);
}

std::future<Result> Pool::detonate_file_async(const std::filesystem::path& script, const Options& options) {
  return state_->run_async(run::script_from_file(script), options);
}

void Pool::close() {
  state_->close();
}

}  // namespace husk
