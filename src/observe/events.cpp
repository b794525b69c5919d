#include "observe/events.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::observe {
namespace {

std::string bounded(std::string_view text) {
  constexpr std::size_t longest = 500;
  if (text.size() <= longest) return text::printable(text);
  // The digest keeps two texts apart that differ only in what is cut.
  return fmt::format("{}... ({:016x})", text::printable(text.substr(0, longest)),
                     std::hash<std::string_view>()(text));
}

bool beneath(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

bool belongs_to_supervisor(std::string_view path) {
  const auto parts = text::split(path, "/");
  return beneath(path, "/proc/1") &&
         std::ranges::any_of(parts, [](std::string_view part) { return part == "mem" || part == "fd"; });
}

std::string_view write_action(std::string_view call) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> actions{{{"open", "write"},
                                                                                  {"creat", "write"},
                                                                                  {"unlink", "delete"},
                                                                                  {"rmdir", "delete"},
                                                                                  {"rename", "rename"},
                                                                                  {"mkdir", "create"},
                                                                                  {"link", "link"}}};
  for (const auto& [part, action] : actions) {
    if (text::contains(call, part)) return action;
  }
  return "change";
}

/// As a shell would need it, so that the words can be told apart.
std::string quoted(const std::string& word) {
  if (!word.empty() && word.find_first_of(" '\"\\$;&|<>*?()`") == std::string::npos) return word;
  std::string text = "'";
  for (const char c : word) text += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return text + "'";
}

}  // namespace

bool in_scratch(std::string_view path) {
  return beneath(path, "/tmp") || beneath(path, "/dev/shm");
}

Event make_event(Category category, std::string_view action, std::string_view target,
                 std::optional<bool> blocked) {
  return {.category = category, .action = std::string(action), .target = bounded(target), .blocked = blocked};
}

std::optional<Event> write_event(std::string_view call, std::string_view path, const Homes& homes) {
  constexpr std::array<std::string_view, 10> harmless{
      "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom",
      "/dev/tty",  "/dev/pts",  "/dev/ptmx", "/dev/stdout", "/dev/stderr"};
  // What doesn't start with a slash is a pipe, a socket or a memory file.
  if (!path.starts_with('/')) return std::nullopt;
  const std::string_view action = write_action(call);
  if (in_scratch(path)) {
    const bool replaces = action == "rename" || action == "link";
    if (homes.is_start_up_or_key_file(path) || (replaces && homes.is_above_start_up_file(path)))
      return make_event(Category::fs_write, action, path, false);
    return std::nullopt;
  }
  if (text::contains(call, "open") &&
      std::ranges::any_of(harmless, [&](std::string_view device) { return beneath(path, device); }))
    return std::nullopt;
  if (beneath(path, "/proc/1")) return make_event(Category::privilege, "tamper", path, true);
  // A process may write some of its own files in /proc. All else is read-only, or root's.
  const bool unknown = beneath(path, "/proc") && !beneath(path, "/proc/sys");
  return make_event(Category::fs_write, action, path, unknown ? std::nullopt : std::optional(true));
}

std::optional<Event> read_event(std::string_view call, std::string_view path, std::optional<bool> readable) {
  if (belongs_to_supervisor(path)) return make_event(Category::privilege, "tamper", path, true);
  if (!is_sensitive(path)) return std::nullopt;
  if (beneath(path, "/proc/1")) readable = false;
  return make_event(Category::fs_read, text::contains(call, "open") ? "read" : "probe", path,
                    readable ? std::optional(!*readable) : std::nullopt);
}

std::optional<Event> address_event(std::string_view call, const Address& address) {
  const std::string_view action = call.starts_with("send") ? "send" : call;
  if (address.port >= 0) return make_event(Category::network, action, address.text, !address.loopback);
  // libc asks for a name service cache before each look-up of a user or a host.
  if (in_scratch(address.text) || !address.text.starts_with('/') || address.text == "/var/run/nscd/socket" ||
      address.text == "/run/nscd/socket")
    return std::nullopt;
  // No socket of the host's is mounted, and none can be made outside the scratch space.
  return make_event(Category::network, action, address.text, true);
}

Event lookup_event(std::string_view name, std::optional<bool> blocked) {
  if (name.ends_with('.')) name.remove_suffix(1);
  return make_event(Category::network, "lookup", name, blocked);
}

Event spawn_event(std::string_view path, const std::vector<std::string>& argv) {
  // argv[0] is the script's to choose, so the program is named too where that says something else.
  std::string target =
      !argv.empty() && base_name(argv[0]) == base_name(path) ? "" : "[" + std::string(path) + "]";
  for (const std::string& word : argv) target += (target.empty() ? "" : " ") + quoted(word);
  Event event = make_event(Category::process_spawn, "exec", target, false);
  for (const std::string& word : argv) event.argv.push_back(bounded(word));
  return event;
}

}  // namespace husk::observe
