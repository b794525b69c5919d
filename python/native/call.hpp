// Work that goes on while Python waits. Python never blocks in here: it waits on a Mailbox's descriptor,
// where signals and an event loop reach it. No other thread ever takes the GIL, so none can hold up the
// interpreter's exit or be killed by it.
#pragma once

#include <nanobind/nanobind.h>

#include <husk/pool.hpp>

namespace husk::python {

namespace nb = nanobind;

/// Holds only C++ data, and makes a Python object of it, or throws, once it is called with the GIL.
using Later = std::function<nb::object()>;
using Work = std::function<Later()>;

/// Says which of any number of calls have something new. Copies share one state, as do those of the next two.
class Mailbox {
 public:
  Mailbox();

  /// Readable while take() has something.
  [[nodiscard]] int fileno() const;
  void post(std::uint64_t key) const;
  [[nodiscard]] nb::list take() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Does pieces of work in order, on one thread that lives only while there are any.
class Turns {
 public:
  Turns();
  void add(std::function<void()> piece) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

class Call {
 public:
  explicit Call(const Mailbox& mailbox);

  // One of these three starts it.

  void start(Work work) const;
  /// Cancelling ends it at once if its turn hasn't come.
  void start_in_turn(const Turns& turns, Work work) const;
  void start_in_pool(Pool& pool, Job script, const Options& options) const;

  // For the work.

  [[nodiscard]] const CancelToken& token() const;
  /// Has Python call the callback of this name. Waits while Python is far behind.
  void tell(const char* callback, Later argument) const;

  // For Python.

  [[nodiscard]] std::uint64_t key() const;
  /// What was told since the last time, as (callback, argument).
  [[nodiscard]] nb::list poll() const;
  /// Started, and poll() hasn't seen its end.
  [[nodiscard]] bool busy() const;
  [[nodiscard]] nb::object result() const;
  void cancel() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace husk::python
