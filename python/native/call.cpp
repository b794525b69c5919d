#include "call.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "process/descriptor.hpp"
#include "values.hpp"

namespace husk::python {
namespace {

constexpr std::size_t most_untold = 64;

Later outcome_of(const Work& work) {
  try {
    return work();
  } catch (...) {
    return [error = std::current_exception()]() -> nb::object { std::rethrow_exception(error); };
  }
}

}  // namespace

struct Mailbox::State {
  const process::Connection bell = process::connect_pair();  ///< Holds one byte while there are keys.
  std::mutex mutex;
  std::vector<std::uint64_t> keys;
};

Mailbox::Mailbox() : state_(std::make_shared<State>()) {}

int Mailbox::fileno() const {
  return state_->bell.ours.get();
}

void Mailbox::post(std::uint64_t key) const {
  std::unique_lock lock(state_->mutex);
  state_->keys.push_back(key);
  if (state_->keys.size() == 1) process::send_some(state_->bell.theirs.get(), "!");
}

nb::list Mailbox::take() const {
  std::unique_lock lock(state_->mutex);
  const auto keys = std::exchange(state_->keys, {});
  if (std::string byte; !keys.empty()) process::read_some(fileno(), byte);
  lock.unlock();
  nb::list list;
  for (const std::uint64_t key : keys) list.append(key);
  return list;
}

struct Turns::State {
  std::mutex mutex;
  std::deque<std::function<void()>> pieces;
  bool has_thread = false;

  std::function<void()> next() {
    const std::scoped_lock lock(mutex);
    has_thread = !pieces.empty();
    if (!has_thread) return {};
    std::function<void()> piece = std::move(pieces.front());
    pieces.pop_front();
    return piece;
  }
};

Turns::Turns() : state_(std::make_shared<State>()) {}

void Turns::add(std::function<void()> piece) const {
  const std::scoped_lock lock(state_->mutex);
  if (!state_->has_thread) {
    std::thread([state = state_] {
      while (const auto next = state->next()) next();
    }).detach();
  }
  state_->has_thread = true;
  state_->pieces.push_back(std::move(piece));
}

struct Call::State {
  explicit State(Mailbox its_mailbox) : mailbox(std::move(its_mailbox)) {}

  /// The work lets go of what it holds first, so that nothing is left to do once Python has seen the end.
  void perform(Work work) {
    Later made = outcome_of(work);
    work = {};
    end(std::move(made));
  }

  void end(Later made) {
    std::unique_lock lock(mutex);
    outcome = std::move(made);
    lock.unlock();
    mailbox.post(key);
  }

  Work take_waiting_work() {
    const std::scoped_lock lock(mutex);
    return std::exchange(waiting_work, {});
  }

  static inline std::atomic<std::uint64_t> made_so_far = 0;
  const std::uint64_t key = ++made_so_far;
  const Mailbox mailbox;
  const CancelToken token;

  // Under the GIL.
  bool busy = false;
  std::optional<PendingJob> job;

  std::mutex mutex;
  std::condition_variable room_came;
  Work waiting_work;
  std::vector<std::pair<const char*, Later>> untold;
  Later outcome;
};

Call::Call(const Mailbox& mailbox) : state_(std::make_shared<State>(mailbox)) {}

void Call::start(Work work) const {
  std::thread(&State::perform, state_, std::move(work)).detach();
  state_->busy = true;
}

void Call::start_in_turn(const Turns& turns, Work work) const {
  state_->waiting_work = std::move(work);
  turns.add([state = state_] {
    if (Work due = state->take_waiting_work()) state->perform(std::move(due));
  });
  state_->busy = true;
}

void Call::start_in_pool(Pool& pool, Job script, const Options& options) const {
  state_->job = pool.submit(std::move(script), options,
                            [mailbox = state_->mailbox, key = state_->key] { mailbox.post(key); });
  state_->busy = true;
}

const CancelToken& Call::token() const {
  return state_->token;
}

void Call::tell(const char* callback, Later argument) const {
  std::unique_lock lock(state_->mutex);
  // A pool's job tells from within poll(), and the library holds its script back.
  if (state_->job) {
    state_->untold.emplace_back(callback, std::move(argument));
    return;
  }
  state_->room_came.wait(lock, [&] { return state_->untold.size() < most_untold || token().cancelled(); });
  if (token().cancelled()) return;
  state_->untold.emplace_back(callback, std::move(argument));
  if (state_->untold.size() == 1) state_->mailbox.post(key());
}

std::uint64_t Call::key() const {
  return state_->key;
}

nb::list Call::poll() const {
  if (state_->job) {
    state_->outcome = outcome_of([&] {
      std::optional<Result> result = state_->job->poll();
      return result ? later(std::move(*result)) : Later();
    });
    if (state_->outcome) state_->job.reset();
  }
  std::unique_lock lock(state_->mutex);
  const auto untold = std::exchange(state_->untold, {});
  if (state_->outcome) state_->busy = false;
  lock.unlock();
  state_->room_came.notify_all();
  nb::list told;
  for (const auto& [callback, argument] : untold) told.append(nb::make_tuple(callback, argument()));
  return told;
}

bool Call::busy() const {
  return state_->busy;
}

nb::object Call::result() const {
  return state_->outcome();
}

void Call::cancel() const {
  if (state_->take_waiting_work()) state_->end(nothing());
  const std::scoped_lock lock(state_->mutex);
  token().cancel();
  state_->room_came.notify_all();
}

}  // namespace husk::python
