#pragma once

#include <husk/error.hpp>
#include <husk/options.hpp>
#include <husk/result.hpp>
#include <husk/session.hpp>

#include <future>
#include <memory>

#pragma GCC visibility push(default)
namespace husk {

struct PoolOptions {
  /// Containers kept started, and so the most jobs that run at once.
  int size = 2;

  /// Modules that each waiting interpreter imports ahead of its job, such as "pandas".
  std::vector<std::string> preload{};

  /// A container serves many jobs, each in a new process with wiped scratch space. The boundary to the host
  /// is unchanged, but one job can leave traces for the next: only for jobs that may know of each other.
  bool reuse_containers = false;

  /// Jobs that may wait for a container. A further call blocks until there is room.
  std::size_t max_queue = 256;

  /// Where it is known how many jobs will come: no more containers than that are started ahead of need.
  std::optional<std::size_t> expected_jobs{};

  // The containers. A job's options may leave these empty or repeat them.
  HUSK_CONTAINER_CHOICES;
  Seconds start_timeout = ContainerOptions().start_timeout;

  /// Variables for every job. A job that sets others gets a new interpreter, which is slower.
  std::map<std::string, std::string> env{};

  /// Observe every job. A job that asks for it by itself gets a new interpreter too.
  bool observe = false;
  bool watch_files = true;  ///< For the jobs that don't set Options::observe themselves.

  /// The containers, the variables and the observing that detonate() would use with these options.
  static PoolOptions like(const Options& options);

  [[nodiscard]] ContainerOptions container() const;
};

/// A pool at one moment.
struct PoolCounts {
  int starting = 0;         ///< Containers that aren't ready yet.
  int idle = 0;             ///< Containers that wait for a job.
  int lent = 0;             ///< Containers that a job or a lease has.
  std::size_t waiting = 0;  ///< Jobs and leases that wait for a container.

  // Since the pool was made.
  std::uint64_t started = 0;
  std::uint64_t failed_starts = 0;
};

/// One container of a pool, for a run of jobs that may know of each other. Each is a new process with wiped
/// scratch space, and no other caller's job comes between them. For one thread at a time.
///
/// The container is borrowed by the first job and given back by the destructor, which has to come before the
/// pool's. One that a job leaves unfit for the next is exchanged.
class Lease {
 public:
  Lease(Lease&&) noexcept;
  Lease& operator=(Lease&&) noexcept;
  ~Lease();

  /// As Pool::run().
  Result run(Job job, Handles handles = {});
  /// As Pool::run_async(). Its result has to be there before the next job is given.
  std::future<Result> run_async(Job job, Handles handles = {});

 private:
  friend class Pool;
  class State;
  explicit Lease(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

namespace pool {
struct Ticket;
}

/// A job that Pool::submit() has queued. For one thread at a time. Dropping it doesn't end the job.
class PendingJob {
 public:
  explicit PendingJob(std::shared_ptr<pool::Ticket> ticket);  ///< For the library alone.

  /// Never waits. Runs the job's callbacks on the output that has come, and gives the result or throws the
  /// error once the job has ended. After that, or after a callback has thrown, it mustn't be called again.
  std::optional<Result> poll();

 private:
  std::shared_ptr<pool::Ticket> ticket_;
  std::future<Result> result_;
};

/// Keeps containers started, each with its interpreter waiting, so that a job starts at once. Unless
/// reuse_containers is set, each serves one job, and isolation is that of detonate(). Safe among threads.
///
/// Containers are removed and replaced in the background, so a job's own may outlast its result by a moment,
/// with none of its processes left. Waiting for a container never counts against a job's timeout.
///
/// A pool belongs to the process that made it. After fork(), the child's calls throw invalid_input.
class Pool {
 public:
  /// Starts the containers, and doesn't wait for them. Throws invalid_input.
  explicit Pool(const PoolOptions& options = {});
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  /// Calls close(), and drops its error.
  ~Pool();

  /// Waits until every container is ready and idle, or not needed. Throws the Error that keeps one from
  /// starting.
  void wait_until_ready();

  /// As husk::detonate() and husk::detonate_file().
  Result detonate(std::string_view code, const Options& options = {});
  Result detonate_file(const std::filesystem::path& script, const Options& options = {});

  /// The same, as futures. Bad input is thrown at once, and other errors by the future. Callbacks run on a
  /// thread of their own, which the future's destructor then waits for.
  std::future<Result> detonate_async(std::string_view code, const Options& options = {});
  std::future<Result> detonate_file_async(const std::filesystem::path& script, const Options& options = {});

  /// The same two, with the job and the caller's handles apart.
  Result run(Job job, Handles handles = {});
  std::future<Result> run_async(Job job, Handles handles = {});

  /// For an event loop: it never waits, not for max_queue either, and starts no thread. `script` gives the
  /// code and the name. Bad input is thrown at once.
  ///
  /// `wake` is called from any thread, also from within this call, when PendingJob::poll() has something new.
  /// It has to be quick, and mustn't throw or use the pool.
  PendingJob submit(Job script, const Options& options, std::function<void()> wake);

  Lease lease();

  /// A session with the pool's container settings, variables, preloading and observing. It takes an idle
  /// container for good, which the pool replaces. If none is idle, or containers are reused, it starts its
  /// own. From then on it is independent of the pool.
  Session session(const SessionOptions& options = {});

  [[nodiscard]] PoolCounts counts() const;
  [[nodiscard]] const PoolOptions& options() const;

  /// Ends waiting and running jobs as `cancelled`, as it does later ones, and removes the containers.
  /// Throws cleanup_failed, naming all that are left.
  void close();

 private:
  friend class Lease;
  class State;
  [[nodiscard]] State& state() const;

  std::unique_ptr<State> state_;
};

}  // namespace husk
#pragma GCC visibility pop
