#include "observe/recorder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "text/strings.hpp"

namespace husk::observe {
namespace {

constexpr std::size_t longest_hint = 16384;
constexpr std::size_t most_hinted_words = 64;
constexpr std::string_view users_file = "/etc/passwd";

/// What hook/audit.py says: a kind and its values. Anything else is passed over, since the script can write
/// there.
std::optional<Event> hinted_event(std::string_view kind, const std::vector<std::string>& values,
                                  const Homes& homes) {
  const std::string& first = values[0];
  if (kind == "connect" || kind == "bind" || kind == "send") {
    const auto address = numeric_address(first, text::to_integer<int>(values.back()).value_or(0));
    return address ? address_event(kind, *address) : lookup_event(first, std::nullopt);
  }
  if (kind == "lookup")
    return numeric_address(first, 0) ? std::nullopt : std::optional(lookup_event(first, std::nullopt));
  if (kind == "url") return make_event(Category::network, "request", first, std::nullopt);
  if (kind == "exec") return spawn_event(first, values);
  if (kind == "write") return write_event(first, values.back(), homes);
  // libc reads this for any user's name, so only the interpreter can tell that the script asked for it.
  if (kind == "read" && first == users_file) return make_event(Category::fs_read, "read", first, false);
  if (kind == "read") return read_event("open", first, std::nullopt);
  if (kind == "native") return make_event(Category::opaque_escape_hatch, "ctypes", first, false);
  return std::nullopt;
}

/// Whether the kernel can miss it. Otherwise it didn't happen unless the kernel saw it.
bool only_python_knows(const Event& event, bool watch_files) {
  const bool on_file =
      event.category == Category::fs_read || event.category == Category::fs_write || event.action == "tamper";
  return (on_file && !watch_files) || event.action == "lookup" || event.action == "request" ||
         event.action == "ctypes" || (event.category == Category::fs_read && event.target == users_file);
}

/// A request becomes the URL of the look-up or connection that its line made.
void attach_urls(std::vector<Event>& events) {
  for (std::size_t i = 0; i < events.size();) {
    const auto made = std::ranges::find_if(events, [&](const Event& other) {
      return other.category == Category::network && other.action != "request" && other.url.empty() &&
             other.line && other.line == events[i].line;
    });
    if (events[i].action == "request" && made != events.end()) {
      made->url = events[i].target;
      events.erase(events.begin() + static_cast<std::ptrdiff_t>(i));
    } else {
      ++i;
    }
  }
}

}  // namespace

Recorder::Recorder(Homes homes, bool watch_files)
    : homes_(std::move(homes)),
      watch_files_(watch_files),
      source_(homes_, [this](Event event) { kernel_.add(std::move(event), order_++); }) {}

void Recorder::accept(const wire::Frame& frame) {
  if (frame.type == wire::Type::call) {
    const wire::Fields call(frame.payload);
    if (call.find("hidden")) reasons_.insert("the arguments of some system calls couldn't be read");
    source_.accept(call);
    return;
  }
  if (frame.payload.empty()) reasons_.insert("the audit hook's channel was closed or flooded");
  for (const char c : frame.payload) {
    if (c == '\n') {
      accept_hint(std::exchange(partial_hint_, {}));
    } else if (partial_hint_.size() < longest_hint) {
      partial_hint_ += c;
    }
  }
}

void Recorder::accept_hint(std::string_view line) {
  // KIND LINE xHEX...
  const auto words = text::split(line, " ");
  if (words.size() < 3) return;
  std::vector<std::string> values;
  for (std::size_t i = 2; i < std::min(words.size(), most_hinted_words + 2); ++i)
    values.push_back(from_hex(words[i].substr(1)));
  auto event = hinted_event(words[0], values, homes_);
  if (!event) return;
  event->source = Source::python;
  if (const auto number = text::to_integer<int>(words[1]); number > 0) event->line = number;
  python_.add(std::move(*event), order_++);
}

Report Recorder::finish(bool kernel_watched, bool saw_end) {
  source_.finish();
  auto merged = kernel_.events();
  for (auto& [order, event] : merged) {
    if (const Event* hint = python_.find(event)) event.line = hint->line;
  }
  for (const auto& entry : python_.events()) {
    if (kernel_.find(entry.second) == nullptr &&
        (!kernel_watched || only_python_knows(entry.second, watch_files_)))
      merged.push_back(entry);
  }
  std::ranges::sort(merged, {}, [](const auto& entry) { return entry.first; });

  Report report;
  for (auto& [order, event] : merged) report.events.push_back(std::move(event));
  attach_urls(report.events);
  for (const Tally* tally : {&kernel_, &python_}) {
    for (const Category category : tally->overflowed()) {
      reasons_.insert(
          fmt::format("there were over {} different {} events", Tally::room, to_string(category)));
    }
  }
  if (!kernel_watched)
    reasons_.insert("the kernel source is missing: it needs Linux 5.5 or newer, and gVisor lacks it");
  if (!watch_files_) reasons_.emplace(Report::files_not_watched);
  if (!saw_end) reasons_.insert("the run was cut off before its last events could arrive");
  report.reasons.assign(reasons_.begin(), reasons_.end());
  return report;
}

}  // namespace husk::observe
