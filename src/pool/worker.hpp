#pragma once

#include "pool/queue.hpp"
#include "run/sandbox.hpp"

namespace husk::pool {

/// What all of a pool's containers have in common.
struct Recipe {
  const engine::Driver& driver;
  ContainerOptions container;
  run::Preparation preparation;
  run::Overrides overrides{};
};

/// One of a pool's places: starts a container, lends it, removes it, and starts the next.
class Worker {
 public:
  Worker(Queue& queue, std::size_t number, const Recipe& recipe)
      : queue_(queue), number_(number), recipe_(recipe) {}

  /// Returns when the queue is closed, with the containers that the engine didn't remove when asked.
  std::vector<std::string> work();

 private:
  /// Throws if the container doesn't start.
  void start_and_serve();
  /// Returns a ticket that takes the container, if one comes.
  TicketPtr serve(run::Sandbox& sandbox);
  // These return whether the container is ready for another job.
  bool serve_loan(run::Sandbox& sandbox, TicketPtr ticket);
  bool serve_job(run::Sandbox& sandbox, const TicketPtr& ticket);
  void remove_leftovers();

  Queue& queue_;
  std::size_t number_;
  const Recipe& recipe_;
  int failures_ = 0;  ///< Starts that failed in a row.
  std::vector<std::string> leftovers_;
};

}  // namespace husk::pool
