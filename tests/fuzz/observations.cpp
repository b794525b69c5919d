#include <fmt/format.h>
#include <fmt/ranges.h>
#include <husk/error.hpp>

#include <array>

#include "fuzz/properties.hpp"
#include "observe/recorder.hpp"
#include "seccomp/watched_calls.hpp"
#include "text/printable.hpp"

namespace husk::fuzz {
namespace {

using namespace std::string_view_literals;

constexpr auto keys =
    std::to_array({"path0", "path1", "given", "writes", "reads", "exists", "readable", "id", "hidden",
                   "word0", "word1", "address0", "address1", "data", "socket", "protocol"});
constexpr auto hint_kinds =
    std::to_array({"connect", "bind", "send", "lookup", "url", "exec", "write", "read", "native"});
// Beginnings that a fuzzer would take long to find. The last four are socket addresses and a DNS query.
constexpr auto stems =
    std::to_array({""sv, "1"sv, "/etc/"sv, "/proc/1/mem"sv, "/tmp/home/.ssh/"sv, "TCP"sv, "127.0.0.1"sv,
                   "\2\0\0\x35\x7f\0\0\1"sv, "\n\0"sv, "\1\0/"sv, "id\0\0\0\1\0\0\0\0\0\0\1a"sv});

std::string some_text(Choices& choices) {
  std::string text(stems.at(choices.below(stems.size())));
  text += choices.bytes(choices.below(2) * choices.below(32));
  if (choices.below(32) == 1) text.append(choices.below(256) * 40, '\x1b');
  return text;
}

std::string to_hex(std::string_view bytes) {
  return fmt::format("{:02x}", fmt::join(std::vector<unsigned char>(bytes.begin(), bytes.end()), ""));
}

wire::Frame some_call(Choices& choices) {
  const auto& calls = seccomp::watched_calls();
  wire::Fields fields;
  fields.add("call", calls.at(choices.below(calls.size())).rule.call);
  fields.add("thread", choices.below(3)).add("first", choices.below(256));
  for (std::size_t left = choices.below(8); left > 0; --left) {
    const std::string_view key = keys.at(choices.below(keys.size()));
    std::string value = some_text(choices);
    if (key.starts_with("address") || key == "data") value = to_hex(value);
    std::erase(value, '\0');
    fields.add(key, value);
  }
  return {wire::Type::call, fields.encode()};
}

wire::Frame some_hint(Choices& choices) {
  std::string line = hint_kinds.at(choices.below(hint_kinds.size()));
  line += fmt::format(" {}", choices.below(4));
  for (std::size_t left = choices.below(4); left > 0; --left) line += " x" + to_hex(some_text(choices));
  return {wire::Type::hints, line + "\n"};
}

/// Mostly as the supervisor and the hook would write it, and now and then any bytes.
wire::Frame some_frame(Choices& choices) {
  const std::size_t step = choices.below(32);
  if (step == 0) return {wire::Type::call, std::string(choices.bytes(choices.below(256)))};
  if (step < 4) return {wire::Type::hints, std::string(choices.bytes(choices.below(64)))};
  return step < 12 ? some_hint(choices) : some_call(choices);
}

void check_text(const std::string& text) {
  require(text.size() < 4096 && text::printable(text) == text, "a report's texts are short and printable");
}

/// What the kernel source says, without the hook's additions.
std::vector<std::string> kernel_events(const Report& report) {
  std::vector<std::string> lines;
  for (const Event& event : report.events) {
    if (event.source != Source::kernel) continue;
    lines.push_back(fmt::format("{} {} {} {} {} {}", to_string(event.category), event.action, event.target,
                                event.blocked ? int{*event.blocked} : -1, event.count, event.argv));
  }
  return lines;
}

}  // namespace

std::size_t observations(std::string_view input) {
  Choices choices(input);
  const bool watch_files = choices.below(2) == 0;
  observe::Recorder both(observe::Homes(), watch_files);
  observe::Recorder calls_only(observe::Homes(), watch_files);
  while (!choices.rest().empty()) {
    const wire::Frame frame = some_frame(choices);
    try {
      both.accept(frame);
      if (frame.type == wire::Type::call) calls_only.accept(frame);
    } catch (const Error& error) {
      require(frame.type == wire::Type::call, "no hint makes the run fail");
      require(error.kind() == ErrorKind::sandbox_failed, "a rejection is sandbox_failed");
      check_text(error.what());
      return 0;
    }
  }
  const Report report = both.finish(true, true);
  const Report unhinted = calls_only.finish(true, true);
  require(kernel_events(report) == kernel_events(unhinted),
          "no hint adds, removes or changes a kernel event");
  require(unhinted.complete() || !report.complete(), "no hint makes a report complete");
  require(watch_files || !report.clear_of({Category::fs_write}), "unwatched files are never clear");
  for (const Event& event : report.events) {
    for (const std::string& text : {event.action, event.target, event.url}) check_text(text);
    require(event.argv.size() <= 64, "a command's words are bounded");
    for (const std::string& word : event.argv) check_text(word);
  }
  return report.events.size();
}

}  // namespace husk::fuzz
