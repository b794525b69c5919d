#include <husk/pool.hpp>

#include <unistd.h>

#include <fmt/format.h>

#include "choices.hpp"
#include "pool/lender.hpp"
#include "session/state.hpp"
#include "text/printable.hpp"

namespace husk {
namespace {

constexpr int largest_pool = 1024;

pool::Recipe checked_recipe(const PoolOptions& options) {
  if (options.size < 1 || options.size > largest_pool || options.max_queue < 1) {
    throw Error(ErrorKind::invalid_input,
                fmt::format("a pool needs from 1 to {} containers ({}), and a queue of at least 1",
                            largest_pool, term("size")));
  }
  for (const std::string& module : options.preload) {
    if (module.empty() || module.size() > 256 || text::printable(module) != module) {
      throw Error(ErrorKind::invalid_input,
                  fmt::format("{} {} isn't a module's name", term("preload"), text::quote(module)));
    }
  }
  Job{.env = options.env}.check();
  const ContainerOptions container = options.container();
  container.check();
  return {engine::driver_for(container),
          container,
          {.env = options.env,
           .observe = options.observe,
           .watch_files = options.watch_files,
           .preload = options.preload,
           .pooled = true,
           .reuse = options.reuse_containers}};
}

}  // namespace

class Pool::State {
 public:
  explicit State(const PoolOptions& options)
      : lender(checked_recipe(options), options), options_(options), container_(options.container()) {}

  [[nodiscard]] pool::TicketPtr ticket_for(Job job, Handles handles, pool::LoanPtr loan = {}) const {
    return std::make_shared<pool::Ticket>(in_pool(std::move(job)), std::move(handles), container_,
                                          std::move(loan));
  }

  [[nodiscard]] pool::TicketPtr ticket_for(Job script, const Options& options) const {
    const ContainerOptions container = container_for(options, "job");
    return std::make_shared<pool::Ticket>(in_pool(options.job(std::move(script))), options.handles(),
                                          container);
  }

  Session session(const SessionOptions& options) {
    const Job job =
        in_pool({.env = options.env, .observe = options.observe, .watch_files = options.watch_files});
    auto state = std::make_unique<Session::State>(options, container_for(options, "session"),
                                                  run::Preparation{.env = job.env,
                                                                   .observe = job.observe,
                                                                   .watch_files = job.watch_files,
                                                                   .preload = options_.preload,
                                                                   .pooled = true});
    const pool::TicketPtr ticket = ticket_for({}, Handles{.cancel = options.cancel});
    state->start(options.cancel, options_.reuse_containers ? nullptr : lender.take_container(ticket));
    return Session(std::move(state));
  }

  [[nodiscard]] const PoolOptions& options() const { return options_; }

  pool::Lender lender;
  const pid_t owner = getpid();

 private:
  template <class Flat>
  [[nodiscard]] ContainerOptions container_for(const Flat& options, std::string_view what) const {
    ContainerOptions container = chosen(options, container_);
    if (container != container_) {
      throw Error(
          ErrorKind::invalid_input,
          fmt::format("a {} can't change a pool's memory, CPUs, processes, /tmp, image, engine or runtime: "
                      "leave those empty, or make another pool",
                      what));
    }
    if (options.start_timeout != Options().start_timeout) container.start_timeout = options.start_timeout;
    container.check();
    return container;
  }

  [[nodiscard]] Job in_pool(Job job) const {
    if (!job.observe) job.watch_files = options_.watch_files;
    job.observe = job.observe || options_.observe;
    job.env.insert(options_.env.begin(), options_.env.end());
    return job;
  }

  const PoolOptions options_;
  const ContainerOptions container_;
};

PoolOptions PoolOptions::like(const Options& options) {
  auto pool = choosing<PoolOptions>(options);
  pool.env = options.env;
  pool.observe = options.observe;
  pool.watch_files = options.watch_files;
  return pool;
}

ContainerOptions PoolOptions::container() const {
  return chosen(*this);
}

Pool::Pool(const PoolOptions& options) : state_(std::make_unique<State>(options)) {}

Pool::~Pool() {
  // A fork has none of the threads, and the containers are still its parent's.
  if (state_->owner != getpid()) std::ignore = state_.release();
}

Pool::State& Pool::state() const {
  if (state_->owner == getpid()) return *state_;
  throw Error(ErrorKind::invalid_input,
              "this pool was made before a fork(), and belongs to the parent: make a pool in each process");
}

void Pool::wait_until_ready() {
  state().lender.queue().await_idle_workers();
}

Result Pool::detonate(std::string_view code, const Options& options) {
  return state().lender.run(state().ticket_for({.code = std::string(code)}, options));
}

Result Pool::detonate_file(const std::filesystem::path& script, const Options& options) {
  return state().lender.run(state().ticket_for(Job::from_file(script), options));
}

std::future<Result> Pool::detonate_async(std::string_view code, const Options& options) {
  return state().lender.run_async(state().ticket_for({.code = std::string(code)}, options));
}

std::future<Result> Pool::detonate_file_async(const std::filesystem::path& script, const Options& options) {
  return state().lender.run_async(state().ticket_for(Job::from_file(script), options));
}

Result Pool::run(Job job, Handles handles) {
  return state().lender.run(state().ticket_for(std::move(job), std::move(handles)));
}

std::future<Result> Pool::run_async(Job job, Handles handles) {
  return state().lender.run_async(state().ticket_for(std::move(job), std::move(handles)));
}

PendingJob Pool::submit(Job script, const Options& options, std::function<void()> wake) {
  return state().lender.submit(state().ticket_for(std::move(script), options), std::move(wake));
}

PendingJob::PendingJob(pool::TicketPtr ticket)
    : ticket_(std::move(ticket)), result_(ticket_->promise.get_future()) {}

std::optional<Result> PendingJob::poll() {
  if (!ticket_->task.output.deliver_waiting()) return std::nullopt;
  return result_.get();
}

PoolCounts Pool::counts() const {
  return state().lender.queue().counts();
}

Session Pool::session(const SessionOptions& options) {
  return state().session(options);
}

const PoolOptions& Pool::options() const {
  return state().options();
}

void Pool::close() {
  state().lender.close();
}

class Lease::State {
 public:
  explicit State(const Pool& its_pool) : pool_(its_pool) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (pool_.state_->owner == getpid()) pool_.state_->lender.queue().end(*loan_);
  }

  Result run(Job job, Handles handles) {
    return pool_.state().lender.run(pool_.state().ticket_for(std::move(job), std::move(handles), loan_));
  }

  std::future<Result> run_async(Job job, Handles handles) {
    return pool_.state().lender.run_async(
        pool_.state().ticket_for(std::move(job), std::move(handles), loan_));
  }

 private:
  const Pool& pool_;
  pool::LoanPtr loan_ = std::make_shared<pool::Loan>();
};

Lease Pool::lease() {
  return Lease(std::make_unique<Lease::State>(*this));
}

Lease::Lease(std::unique_ptr<State> state) : state_(std::move(state)) {}
Lease::Lease(Lease&&) noexcept = default;
Lease& Lease::operator=(Lease&&) noexcept = default;
Lease::~Lease() = default;

std::future<Result> Lease::run_async(Job job, Handles handles) {
  return state_->run_async(std::move(job), std::move(handles));
}

Result Lease::run(Job job, Handles handles) {
  return state_->run(std::move(job), std::move(handles));
}

}  // namespace husk
