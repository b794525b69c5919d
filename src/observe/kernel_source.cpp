#include "observe/kernel_source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "seccomp/watched_calls.hpp"
#include "text/strings.hpp"

namespace husk::observe {
namespace {

using seccomp::Kind;

constexpr int dns_port = 53;
constexpr std::size_t most_threads = 1024;
constexpr std::size_t most_sockets = 4096;
constexpr std::size_t longest_socket_name = 32;
constexpr std::size_t most_words = 64;

/// The values of KEY0, KEY1 and so on.
std::vector<std::string> numbered(const wire::Fields& fields, std::string_view key) {
  std::vector<std::string> values;
  while (const auto value = fields.find(fmt::format("{}{}", key, values.size()))) {
    values.emplace_back(*value);
    if (values.size() == most_words) break;
  }
  return values;
}

Event denied_event(std::string_view name, const wire::Fields& call) {
  if (name.starts_with("socket"))
    return make_event(Category::network, "socket", family_name(call.number("first")), true);
  const bool at_supervisor =
      name == "prlimit64" || name.starts_with("sched_") || name.ends_with("priority") || name == "ioprio_set";
  return make_event(Category::privilege, name, at_supervisor ? "the supervisor" : "", true);
}

Event signal_event(std::string_view name, std::uint64_t process) {
  if (process == 1) return make_event(Category::privilege, name, "the supervisor", true);
  return make_event(Category::privilege, name, process == 0xffffffff ? "all processes" : "the template",
                    false);
}

}  // namespace

void KernelSource::accept(const wire::Fields& call) {
  const std::string_view name = call.text("call");
  const auto& calls = seccomp::watched_calls();
  const auto known = std::ranges::find(calls, name, [](const seccomp::Call& one) { return one.rule.call; });
  if (known == calls.end()) wire::reject("an unknown system call");
  if (call.find("hidden"))
    emit(make_event(Category::privilege, "hide", "the arguments of " + std::string(name), false));
  if (const auto id = call.find("id")) emit(make_event(Category::privilege, name, *id, true));

  switch (known->kind) {
    case Kind::denied: return emit(denied_event(name, call));
    case Kind::hiding: {
      const bool dumpable = name == "prctl" && call.number("first") == 4;
      return emit(make_event(Category::privilege, "hide",
                             dumpable ? "become non-dumpable" : "add a seccomp filter", true));
    }
    case Kind::signal: return emit(signal_event(name, call.number("first")));
    case Kind::identity:
      // capset succeeds where it asks for nothing.
      if (known->arguments.empty())
        emit(
            make_event(Category::privilege, name, "", name == "capset" ? std::nullopt : std::optional(true)));
      return;
    case Kind::code: {
      if (call.find("hidden")) return;
      const std::string_view path = call.find("path0").value_or("memory");
      return emit(make_event(Category::opaque_escape_hatch, "map_code", path, in_scratch(path)));
    }
    case Kind::network: return name == "listen" ? accept_listen(call) : accept_address(name, call);
    case Kind::exec: return accept_exec(call);
    case Kind::open:
    case Kind::probe:
    case Kind::symlink:
    case Kind::write: return accept_paths(name, call);
    case Kind::chdir:
    case Kind::handler: return;
  }
}

void KernelSource::accept_paths(std::string_view name, const wire::Fields& call) {
  for (const std::string& path : numbered(call, "path")) {
    const bool readable = call.find("readable") == "1";
    const auto written = call.find("writes") ? write_event(name, path, homes_) : std::nullopt;
    emit(written);
    // A new name for a file is as good as reading it, since the read wouldn't be recognised.
    const bool renames =
        (name.starts_with("rename") || name.starts_with("link")) && path == call.find("path0");
    if ((written && written->category == Category::privilege) ||
        (call.find("writes") && !call.find("reads") && !renames))
      continue;
    // A name such as ~/.ssh may be a link to one that gives nothing away.
    const auto read = read_event(name, path, readable);
    emit(read || renames ? read : read_event(name, call.find("given").value_or(""), readable));
  }
}

void KernelSource::accept_exec(const wire::Fields& call) {
  const std::string_view given = call.find("given").value_or("");
  const std::string_view path = call.find("path0").value_or("");
  // The image's own links keep their names, as `sh` does. Any other could be of the script's making.
  const bool images_own = given.starts_with('/') && !in_scratch(given) && !given.starts_with("/proc/") &&
                          !given.starts_with("/dev/") && !text::contains(given, "//") &&
                          !text::contains(given, "/.");
  Event event = spawn_event(images_own ? given : path, numbered(call, "word"));
  event.blocked = in_scratch(path);
  std::string& missed = thread_of(call).missed_program;
  const bool same_search = missed == event.target && event.blocked == false;
  missed = call.find("exists") == "1" ? "" : event.target;
  if (!same_search) emit(std::move(event));
}

void KernelSource::accept_address(std::string_view name, const wire::Fields& call) {
  Thread& thread = thread_of(call);
  const std::string packet = from_hex(call.find("data").value_or(""));
  const auto query = queried_name(packet);
  const auto note_query = [&] {
    // A resolver's further tries have the first one's id.
    if (std::exchange(thread.last_query, packet) != packet) emit(lookup_event(*query, true));
  };
  const auto addresses = numbered(call, "address");
  if (addresses.empty() && query && thread.resolver_connect) {
    thread.resolver_connect.reset();
    note_query();
  }
  for (const std::string& hex : addresses) {
    const auto address = decode_address(from_hex(hex));
    if (!address) continue;
    if (const auto socket = call.find("socket"); socket && address->port >= 0) {
      if (bound_.size() >= most_sockets) bound_.clear();
      bound_.emplace(socket->substr(0, longest_socket_name));
    }
    const bool to_resolver = address->port == dns_port && address->loopback && name != "bind";
    if (to_resolver && name == "connect") {
      emit(std::exchange(thread.resolver_connect, address_event(name, *address)));
    } else if (to_resolver && query) {
      note_query();
    } else {
      emit(address_event(name, *address));
    }
  }
}

void KernelSource::accept_listen(const wire::Fields& call) {
  const std::string_view protocol = call.find("protocol").value_or("");
  // A Unix socket can't listen without a name.
  if (!text::contains(protocol, "TCP") || bound_.contains(std::string(call.text("socket")))) return;
  emit(make_event(Category::network, "listen", protocol.ends_with("v6") ? "[::]:0" : "0.0.0.0:0", false));
}

KernelSource::Thread& KernelSource::thread_of(const wire::Fields& call) {
  if (threads_.size() >= most_threads) finish();
  return threads_[call.number("thread")];
}

void KernelSource::finish() {
  for (const auto& [id, thread] : std::exchange(threads_, {})) emit(thread.resolver_connect);
}

void KernelSource::emit(std::optional<Event> event) const {
  if (event) emit_(std::move(*event));
}

}  // namespace husk::observe
