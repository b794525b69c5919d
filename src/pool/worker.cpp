#include "pool/worker.hpp"

namespace husk::pool {
namespace {

using namespace std::chrono_literals;

constexpr int tries_to_start = 3;

bool may_pass(ErrorKind kind) {
  return kind == ErrorKind::sandbox_failed || kind == ErrorKind::engine_unavailable;
}

/// Its failure shows in Sandbox::left_behind().
void try_to_remove(run::Sandbox& sandbox) {
  try {
    sandbox.remove();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace

std::vector<std::string> Worker::work() {
  while (queue_.begin_start(number_)) {
    std::exception_ptr failure;
    try {
      start_and_serve();
      continue;
    } catch (const run::Cancelled&) {
      continue;
    } catch (const Error& error) {
      failures_ += may_pass(error.kind()) ? 1 : tries_to_start;
      failure = std::current_exception();
    } catch (...) {
      failures_ += tries_to_start;
      failure = std::current_exception();
    }
    failures_ = std::min(failures_, 16);
    queue_.start_failed(number_, failure, failures_ >= tries_to_start,
                        std::min<Seconds>(100ms * (1U << static_cast<unsigned>(failures_)), 5s));
  }
  return std::move(leftovers_);
}

void Worker::start_and_serve() {
  auto sandbox = std::make_unique<run::Sandbox>(recipe_.driver, recipe_.container, recipe_.overrides);
  std::exception_ptr failure;
  try {
    sandbox->prepare(recipe_.preparation, [this] { return queue_.closed(); });
    failures_ = 0;
    queue_.start_worked(number_);
    remove_leftovers();
    if (const TicketPtr taker = serve(*sandbox)) {
      taker->taken = std::move(sandbox);
      taker->finish({});
      return;
    }
  } catch (...) {
    failure = std::current_exception();
  }
  try_to_remove(*sandbox);
  if (sandbox->left_behind()) leftovers_.push_back(sandbox->name());
  if (failure) std::rethrow_exception(failure);
}

TicketPtr Worker::serve(run::Sandbox& sandbox) {
  while (TicketPtr ticket = queue_.take(number_, [&] { return sandbox.alive(); })) {
    if (ticket->takes_container) return ticket;
    if (!(ticket->loan ? serve_loan(sandbox, std::move(ticket)) : serve_job(sandbox, ticket))) break;
  }
  return nullptr;
}

bool Worker::serve_loan(run::Sandbox& sandbox, TicketPtr ticket) {
  const LoanPtr loan = ticket->loan;
  bool ready = true;
  while (ready && ticket) {
    ready = serve_job(sandbox, ticket);
    if (ready) ticket = queue_.take(*loan, [&] { return sandbox.alive(); });
  }
  queue_.release(*loan);
  return ready && sandbox.prepared() == recipe_.preparation;
}

bool Worker::serve_job(run::Sandbox& sandbox, const TicketPtr& ticket) {
  run::Task& task = ticket->task;
  try {
    Result result = ticket->loan ? sandbox.run_one_of_many(task) : sandbox.run(task);
    // The supervisor gives figures only once the script's processes are dead. Without them, removal makes
    // sure.
    if (!result.cpu_time) sandbox.remove();
    const bool ordinary = result.outcome == Outcome::exited || (result.timed_out() && result.cpu_time);
    ticket->finish(std::move(result));
    return ordinary && sandbox.renew([this] { return queue_.closed(); });
  } catch (const Error& error) {
    // A container can die while it waits, a moment before that shows. A script has no effect but what comes
    // back, so one from which nothing has come can be started over.
    const bool jobs_fault =
        error.kind() == ErrorKind::invalid_input || error.kind() == ErrorKind::image_unusable;
    if (!jobs_fault && !task.under_way && !sandbox.alive() && !std::exchange(ticket->retried, true)) {
      queue_.put_back(ticket);
    } else {
      try_to_remove(sandbox);
      ticket->fail(std::current_exception());
    }
  } catch (...) {
    try_to_remove(sandbox);
    ticket->fail(std::current_exception());
  }
  return false;
}

/// For when the engine answers again.
void Worker::remove_leftovers() {
  std::erase_if(leftovers_, [this](const std::string& name) {
    try {
      recipe_.driver.remove(name);
      return true;
    } catch (const Error&) {
      return false;
    }
  });
}

}  // namespace husk::pool
