#pragma once

#include <future>

#include "run/sandbox.hpp"

namespace husk::pool {

struct Ticket;
using TicketPtr = std::shared_ptr<Ticket>;

/// What the queue knows of a Lease, under the queue's lock.
struct Loan {
  bool held = false;  ///< A worker keeps its container for it.
  bool ended = false;
  TicketPtr next{};  ///< For that worker.
};

using LoanPtr = std::shared_ptr<Loan>;

/// A job on its way through a pool, and the promise of its result.
struct Ticket {
  Ticket(Job job, Handles handles, const ContainerOptions& container, LoanPtr its_loan = {})
      : task(std::move(job), std::move(handles), container), loan(std::move(its_loan)) {}

  void finish(Result result) {
    promise.set_value(std::move(result));
    task.output.close();
  }

  void fail(const std::exception_ptr& error) {
    promise.set_exception(error);
    task.output.close();
  }

  void cancel() { finish({.outcome = Outcome::cancelled}); }

  run::Task task;
  const LoanPtr loan;
  bool takes_container = false;
  std::unique_ptr<run::Sandbox> taken;  ///< That one, once the ticket is finished.
  std::promise<Result> promise;
  bool waits_for_room = true;
  bool retried = false;
};

}  // namespace husk::pool
