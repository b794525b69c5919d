#include "mcp/runner.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "mcp/habits.hpp"
#include "text/figures.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::mcp {
namespace {

constexpr std::size_t most_remembered = 100;  ///< Sessions that have expired.

bool is_over(const std::shared_future<void>& call) {
  return !call.valid() || call.wait_for(Seconds()) == std::future_status::ready;
}

}  // namespace

Call Runner::admit(Arguments arguments) {
  if (arguments.session.empty())
    return
        [this, job = std::move(arguments.job)](const CancelToken& cancel) { return run_alone(job, cancel); };
  for (const auto& [name, content] : arguments.job.files) {
    if (name.starts_with('/') || text::contains("/" + name + "/", "/../"))
      throw Error(ErrorKind::invalid_input,
                  text::quote(name) + " can't be a file's name: give a relative one, with no '..'");
  }
  const std::scoped_lock lock(mutex_);
  const NamedPtr named = find_or_add(arguments.session);
  // Dropping the call also ends the wait for it.
  const auto over = std::make_shared<std::promise<void>>();
  const auto earlier = std::exchange(named->last_call, over->get_future().share());
  return [this, named, over, earlier, job = std::move(arguments.job)](const CancelToken& cancel) {
    const std::unique_ptr<std::promise<void>, void (*)(std::promise<void>*)> at_end(
        over.get(), [](std::promise<void>* promise) { promise->set_value(); });
    if (earlier.valid()) earlier.wait();
    return run_in(*named, job, cancel);
  };
}

bool Runner::is_live(const Named& named) {
  return named.session ? !named.session->ended() : !is_over(named.last_call);
}

Runner::NamedPtr Runner::find_or_add(const std::string& name) {
  const auto is_spent = [](const NamedPtr& one) { return !is_live(*one) && is_over(one->last_call); };
  sessions_.remove_if([&](const NamedPtr& one) { return is_spent(one) && !one->session; });
  const auto known = std::ranges::find(sessions_, name, &Named::name);
  if (known != sessions_.end()) return *known;
  require_room(name);
  const auto oldest = std::ranges::find_if(sessions_, is_spent);
  if (sessions_.size() > options_.max_sessions + most_remembered && oldest != sessions_.end())
    sessions_.erase(oldest);
  return sessions_.emplace_back(std::make_shared<Named>(Named{name}));
}

void Runner::require_room(const std::string& name) const {
  std::vector<std::string> live;
  for (const NamedPtr& one : sessions_) {
    if (one->name != name && is_live(*one)) live.push_back(text::quote(one->name));
  }
  if (live.size() < options_.max_sessions) return;
  throw Error(ErrorKind::invalid_input,
              live.empty()
                  ? "this server has no sessions: leave 'session' out"
                  : fmt::format("no more than {} sessions can be open: use one of {}, or leave 'session' out",
                                options_.max_sessions, fmt::join(live, ", ")));
}

Size Runner::max_collected() const {
  return options_.each.out_dir ? options_.each.container().tmp_size : MiB(32);
}

Ran Runner::run_alone(const BatchJob& job, const CancelToken& cancel) {
  Options options = options_.each;
  options.cancel = cancel;
  options.input = job.input.value_or("");
  for (const auto& [name, content] : job.files)
    options.files.push_back(InputFile::from_memory(name, content));
  options.collect_files = true;
  options.out_dir.reset();
  options.max_files_size = max_collected();
  Ran ran{.result = {pool_.detonate(job.code, options)}};
  ran.notes = notes_on_habits(job.code, ran.result, options_.max_sessions > 0);
  files::OwnFiles own;
  out_.save(ran, own);
  return ran;
}

Ran Runner::run_in(Named& named, const BatchJob& job, const CancelToken& cancel) {
  Ran ran{.in_session = true};
  const Options& each = options_.each;
  if (!named.session) {
    std::unique_lock lock(mutex_);
    require_room(named.name);
    lock.unlock();
    Session session = pool_.session({.files = each.files,
                                     .idle_timeout = options_.idle_timeout,
                                     .lifetime = options_.lifetime,
                                     .cancel = cancel});
    lock.lock();
    named.session = std::move(session);
    named.state_lost.clear();
    ran.notes.push_back(fmt::format("The session {} is new.", text::quote(named.name)));
  }
  try {
    for (const auto& [name, content] : job.files) named.session->write_file(name, content);
    ran.result = named.session->run(job.code, {.timeout = each.timeout,
                                               .input = job.input.value_or(""),
                                               .max_output = each.max_output,
                                               .collect_files = true,
                                               .max_files_size = max_collected(),
                                               .cancel = cancel});
  } catch (const Error& error) {
    if (!named.session->ended()) throw;
    const std::scoped_lock lock(mutex_);
    named.session.reset();
    throw Error(error.kind(), fmt::format("{}. The next call with the name {} gets a new session",
                                          error.unworded(), text::quote(named.name)));
  }
  if (ran.result.state_kept && named.last_cancel.cancelled() && !named.state_lost.empty()) {
    ran.result.state_kept = false;
    ran.result.state_lost = named.state_lost;
  }
  named.state_lost = ran.result.state_lost;
  named.last_cancel = cancel;
  ran.pictures = text::figures_of(ran.result);
  out_.save(ran, named.own_files);
  return ran;
}

void Runner::close() {
  for (const NamedPtr& one : std::exchange(sessions_, {})) {
    if (one->session) one->session->close();
  }
}

}  // namespace husk::mcp
