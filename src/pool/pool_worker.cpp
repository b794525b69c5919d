#include "pool/pool_worker.hpp"

#include "engine/docker/client.hpp"

namespace husk::run {

using namespace std::chrono_literals;

std::vector<std::string> PoolWorker::work() {
  Seconds pause = 0s;
  while (queue_.begin_start()) {
    bool started = false;
    std::optional<Sandbox> sandbox;
    std::exception_ptr failure;
    try {
      sandbox.emplace(spec_, start_timeout_);
      sandbox->prepare(preparation_, [this] { return queue_.closed(); });
      if (std::exchange(pause, 0s) > 0s) queue_.count_failing(-1);
      remove_leftovers();
      started = true;
      queue_.end_start();
      serve(*sandbox);
    } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the queue is closed
    } catch (...) {
      failure = std::current_exception();
    }
    if (!started) queue_.end_start();
    if (sandbox) remove(*sandbox);
    if (failure && pause == 0s) queue_.count_failing(+1);
    if (failure) queue_.report_failure(failure, pause = std::clamp<Seconds>(2 * pause, 200ms, 5s));
  }
  return std::move(leftovers_);
}

void PoolWorker::serve(Sandbox& sandbox) {
  while (const TicketPtr ticket = queue_.take([&] { return sandbox.alive(); })) {
    if (!run_job(sandbox, ticket) || !preparation_.reuse ||
        !sandbox.renew([this] { return queue_.closed(); }))
      return;
  }
}

bool PoolWorker::run_job(Sandbox& sandbox, const TicketPtr& ticket) {
  try {
    Result result = sandbox.run(ticket->job);
    const bool ordinary = result.outcome == Outcome::exited;
    // The supervisor gives figures only once the script's processes are dead. Without them, removal makes
    // sure.
    if (!result.cpu_time) sandbox.remove();
    ticket->finish(std::move(result));
    return ordinary;
  } catch (const Error& error) {
    // A container can die while it waits, a moment before that shows. A script has no effect but what comes
    // back, so one from which nothing has come can be started over.
    const bool jobs_fault =
        error.kind() == ErrorKind::invalid_input || error.kind() == ErrorKind::image_unusable;
    if (error.kind() == ErrorKind::cleanup_failed) leftovers_.push_back(sandbox.name());
    if (!jobs_fault && !ticket->job.under_way && !sandbox.alive() && !std::exchange(ticket->retried, true)) {
      queue_.put_back(ticket);
    } else {
      remove(sandbox);
      ticket->fail(std::current_exception());
    }
  } catch (...) {
    remove(sandbox);
    ticket->fail(std::current_exception());
  }
  return false;
}

void PoolWorker::remove(Sandbox& sandbox) {
  try {
    sandbox.remove();
  } catch (const Error&) {
    leftovers_.push_back(sandbox.name());
  }
}

/// For when the engine answers again.
void PoolWorker::remove_leftovers() {
  std::erase_if(leftovers_, [this](const std::string& name) {
    try {
      engine::remove_container(spec_.engine, name);
      return true;
    } catch (const Error&) {
      return false;
    }
  });
}

}  // namespace husk::run
