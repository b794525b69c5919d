#include "json/result_json.hpp"

#include <fmt/format.h>

#include <ostream>

#include "text/json.hpp"
#include "text/printable.hpp"

namespace husk {
namespace {

std::string json(int number) {
  return std::to_string(number);
}
std::string json(Seconds span) {
  return fmt::format("{:.6f}", span.count());
}
std::string json(Size size) {
  return std::to_string(size.bytes);
}

std::string json(const OutputFile& file) {
  return fmt::format(R"({{"path": {}, "size": {}}})", text::json_string(file.path), file.size.bytes);
}

std::string json(const SkippedFile& file) {
  return fmt::format(R"({{"path": {}, "reason": "{}"}})", text::json_string(file.path),
                     to_string(file.reason));
}

std::string json(bool flag) {
  return flag ? "true" : "false";
}
std::string json(const std::string& text) {
  return text::json_string(text);
}
std::string json(const Event& event);

template <class Value>
std::string json(const std::optional<Value>& value) {
  return value ? json(*value) : "null";
}

template <class Value>
std::string json(const std::vector<Value>& values) {
  std::string list;
  for (const Value& value : values) list += (list.empty() ? "" : ", ") + json(value);
  return "[" + list + "]";
}

std::string json(const Event& event) {
  return fmt::format(
      R"({{"category": "{}", "action": {}, "target": {}, "blocked": {}, "source": "{}", "count": {}, "line": {}{}{}}})",
      to_string(event.category), json(event.action), json(event.target), json(event.blocked),
      to_string(event.source), event.count, json(event.line),
      event.argv.empty() ? "" : R"(, "argv": )" + json(event.argv),
      event.url.empty() ? "" : R"(, "url": )" + json(event.url));
}

void write_output(std::ostream& stream, std::string_view name, std::string_view bytes) {
  stream << ", \"" << name << "\": ";
  text::write_json_string(stream, bytes);
  if (text::is_utf8(bytes)) return;
  stream << ", \"" << name << "_base64\": \"";
  text::write_base64(stream, bytes);
  stream << '"';
}

}  // namespace

void run::write_members(std::ostream& stream, const Result& result) {
  stream << fmt::format(R"("outcome": "{}", "exit_code": {}, "signal": {}, "timed_out": {})",
                        to_string(result.outcome), json(result.exit_code), json(result.signal),
                        result.timed_out());
  write_output(stream, "stdout", result.out);
  write_output(stream, "stderr", result.err);
  stream << fmt::format(R"(, "duration_s": {}, "cpu_s": {}, "peak_memory_bytes": {})", json(result.duration),
                        json(result.cpu_time), json(result.peak_memory));
  stream << fmt::format(R"(, "files": {}, "skipped_files": {}, "unlisted_skipped_files": {}, "left_out": {})",
                        json(result.files), json(result.skipped_files), result.unlisted_skipped_files,
                        json(result.left_out));
  if (const auto& report = result.report) {
    stream << fmt::format(R"(, "report": {{"complete": {}, "reasons": {}, "events": {}}})",
                          report->complete(), json(report->reasons), json(report->events));
  }
}

void run::write_members(std::ostream& stream, const Error& error) {
  stream << fmt::format(R"("error": {{"kind": "{}", "message": {}}})", to_string(error.kind()),
                        text::json_string(error.what()));
}

void write_json(std::ostream& stream, const Result& result) {
  stream << '{';
  run::write_members(stream, result);
  stream << '}';
}

}  // namespace husk
