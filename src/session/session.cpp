#include <husk/session.hpp>

#include "choices.hpp"
#include "run/checks.hpp"
#include "session/file_calls.hpp"
#include "session/state.hpp"

namespace husk {
namespace {

Session::State& usable(const std::unique_ptr<Session::State>& state) {
  if (state && state->owner == getpid()) return *state;
  throw Error(
      ErrorKind::invalid_input,
      state ? "this session was made before a fork(), and belongs to the parent: make one in each process"
            : "this session has been moved from");
}

}  // namespace

ContainerOptions SessionOptions::container() const {
  return chosen(*this);
}

void SessionOptions::check() const {
  run::check_duration(idle_timeout, "idle_timeout");
  run::check_duration(lifetime, "lifetime");
  Job{.env = env}.check();
}

Session::Session(const SessionOptions& options)
    : state_(std::make_unique<State>(
          options, options.container(),
          run::Preparation{
              .env = options.env, .observe = options.observe, .watch_files = options.watch_files})) {
  state_->start(options.cancel);
}

Session::Session(std::unique_ptr<State> state) : state_(std::move(state)) {}
Session::Session(Session&&) noexcept = default;

Session& Session::operator=(Session&& other) noexcept {
  const Session old(std::exchange(state_, std::move(other.state_)));
  return *this;
}

Session::~Session() {
  // In a fork, the container is still the parent's.
  if (state_ && state_->owner != getpid()) std::ignore = state_.release();
}

CellResult Session::run(std::string_view code, const CellOptions& options) {
  return usable(state_).run(code, options);
}

Result Session::exec(const Program& program, const CellOptions& options) {
  return usable(state_).exec(program, options);
}

void Session::write_file(std::string_view path, std::string_view content) {
  const std::string whole = session::in_container(path);
  usable(state_).converse([&](session::Conversation& conversation, session::Changes& changes) {
    changes.note_written(whole, session::write_file(conversation, whole, content));
  });
}

std::string Session::read_file(std::string_view path, std::optional<Size> limit) {
  const std::string whole = session::in_container(path);
  std::string content;
  usable(state_).converse([&](session::Conversation& conversation, auto&) {
    session::read_file(conversation, whole, limit.value_or(state_->tmp_size()),
                       [&](std::string_view piece) { content += piece; });
  });
  return content;
}

std::vector<FileEntry> Session::list_files(std::string_view folder) {
  const std::string whole = session::in_container(folder);
  std::vector<FileEntry> entries;
  usable(state_).converse([&](session::Conversation& conversation, auto&) {
    entries = session::list_files(conversation, whole);
  });
  return entries;
}

bool Session::ended() const {
  return usable(state_).ended();
}

void Session::close() {
  usable(state_).close();
}

}  // namespace husk
