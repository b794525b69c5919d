#include "process/child.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <thread>

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())
#endif

namespace husk::process {
namespace {

void check(int error) {
  if (error != 0) throw std::system_error(error, std::generic_category());
}

class SpawnSettings {
 public:
  SpawnSettings() {
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
  }
  SpawnSettings(const SpawnSettings&) = delete;
  SpawnSettings& operator=(const SpawnSettings&) = delete;
  ~SpawnSettings() {
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
  }

  /// Call after the dup2 actions.
  void inherit_nothing_else() {
    short flags = POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK;
#ifdef __APPLE__
    flags |= POSIX_SPAWN_CLOEXEC_DEFAULT;
#elif defined(__GLIBC__) && __GLIBC_MINOR__ >= 34
    check(posix_spawn_file_actions_addclosefrom_np(&actions, 3));
#endif
    sigset_t signals;
    sigfillset(&signals);
    check(posix_spawnattr_setsigdefault(&attributes, &signals));
    sigemptyset(&signals);
    check(posix_spawnattr_setsigmask(&attributes, &signals));
    check(posix_spawnattr_setflags(&attributes, flags));
  }

  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};
};

std::vector<std::string> environment_with(const std::vector<std::string>& overrides) {
  std::vector<std::string> entries = overrides;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('=') + 1);
    if (std::ranges::none_of(overrides, [&](const std::string& other) { return other.starts_with(name); })) {
      entries.emplace_back(text);
    }
  }
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1, nullptr);
  std::ranges::transform(strings, pointers.begin(), [](std::string& string) { return string.data(); });
  return pointers;
}

}  // namespace

Child::Child(const Command& command) {
  SpawnSettings settings;
  std::vector<Descriptor> theirs;
  for (Descriptor* ours : {&in, &out, &err}) {
    Connection connection = connect_pair();
    check(posix_spawn_file_actions_adddup2(&settings.actions, connection.theirs.get(),
                                           static_cast<int>(theirs.size())));
    *ours = std::move(connection.ours);
    theirs.push_back(std::move(connection.theirs));
  }
  if (!command.folder.empty())
    check(posix_spawn_file_actions_addchdir_np(&settings.actions, command.folder.c_str()));
  settings.inherit_nothing_else();
  std::vector<std::string> argv = command.argv;
  std::vector<std::string> env = environment_with(command.env);
  check(posix_spawnp(&pid_, argv.at(0).c_str(), &settings.actions, &settings.attributes,
                     pointers_to(argv).data(), pointers_to(env).data()));
}

void Child::close_input() {
  if (in) shutdown(in.get(), SHUT_WR);
  in.close();
}

bool Child::wait(Deadline deadline) {
  // No portable descriptor signals an exit. Callers wait for the end of the output first, so this is brief.
  for (auto pause = std::chrono::microseconds(50); !has_ended();
       pause = std::min(pause * 2, decltype(pause)(10'000))) {
    if (passed(deadline)) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

bool Child::deserted() {
  // A relay that a wrapper left behind gets a moment to pass on the last of the output.
  return has_ended() && passed(*ended_ + std::chrono::milliseconds(500));
}

void Child::kill() noexcept {
  // The id may be someone else's once the child has been reaped, which the caller can have done too.
  if (!look(WNOHANG | WNOWAIT)) return;
  ::kill(-pid_, SIGKILL);
  ::kill(pid_, SIGKILL);
  look(0);
  reaped_ = true;
}

bool Child::has_ended() noexcept {
  if (!ended_) look(WNOHANG | WNOWAIT);
  return ended_.has_value();
}

bool Child::look(int flags) noexcept {
  siginfo_t info{};
  while (!reaped_ && waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | flags) != 0)
    reaped_ = errno != EINTR;
  if (info.si_pid != 0) {
    signaled_ = info.si_code != CLD_EXITED;
    status_ = signaled_ ? 128 + info.si_status : info.si_status;
  }
  if (!ended_ && (reaped_ || status_)) ended_ = Clock::now();
  return !reaped_;
}

}  // namespace husk::process
