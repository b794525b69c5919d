#pragma once

#include <functional>
#include <map>
#include <set>

#include "observe/events.hpp"
#include "wire/frame.hpp"

namespace husk::observe {

/// Judges the system calls that the supervisor reports.
class KernelSource {
 public:
  /// `homes` must outlive it.
  KernelSource(const Homes& homes, std::function<void(Event)> emit) : homes_(homes), emit_(std::move(emit)) {}

  void accept(const wire::Fields& call);

  /// Emits what was held back in case the next call explained it.
  void finish();

 private:
  /// Where several calls of a thread make one action.
  struct Thread {
    std::optional<Event> resolver_connect;  ///< Until a query shows that it was a look-up.
    std::string last_query;
    std::string missed_program;  ///< A search of PATH tries each folder.
  };

  Thread& thread_of(const wire::Fields& call);
  void accept_address(std::string_view name, const wire::Fields& call);
  void accept_listen(const wire::Fields& call);
  void accept_exec(const wire::Fields& call);
  void accept_paths(std::string_view name, const wire::Fields& call);
  void emit(std::optional<Event> event) const;

  const Homes& homes_;
  std::function<void(Event)> emit_;
  std::map<std::uint64_t, Thread> threads_;
  std::set<std::string> bound_;  ///< Sockets whose `bind` was reported, so that their `listen` says no more.
};

}  // namespace husk::observe
