#include "json/result.hpp"

#include <fmt/format.h>

#include "json/job.hpp"
#include "json/syntax.hpp"
#include "text/base64.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::json {
namespace {

Value seconds(const std::optional<Seconds>& span) {
  return span ? fixed(span->count(), 6) : Value();
}

Object file_object(const OutputFile& file) {
  return {{"path", file.path}, {"size", file.size.bytes}};
}

Object whole_file_object(const OutputFile& file) {
  Object object = file_object(file);
  // The content of a file that went to a folder isn't at hand.
  if (file.content.size() != file.size.bytes) return object;
  if (text::is_utf8(file.content)) object.push_back({"content", View{file.content}});
  object.push_back({"content_base64", View{file.content, View::As::base64}});
  return object;
}

Value bytes_or_null(const std::optional<Size>& size) {
  return size ? Value(size->bytes) : Value();
}

Object case_result_object(const CaseResult& one) {
  return {{"id", id_value(one.id, one.id_is_number)},
          {"passed", one.passed},
          {"outcome", one.outcome ? Value(to_string(*one.outcome)) : Value()},
          {"reason", or_null(one.reason)},
          {"duration_s", seconds(one.duration)},
          {"cpu_s", seconds(one.cpu_time)},
          {"peak_memory_bytes", bytes_or_null(one.peak_memory)}};
}

Object skipped_object(const SkippedFile& file) {
  return {{"path", file.path}, {"reason", to_string(file.reason)}};
}

Object event_object(const Event& event) {
  Object object{{"category", to_string(event.category)},
                {"action", event.action},
                {"target", event.target},
                {"blocked", event.blocked},
                {"source", to_string(event.source)},
                {"count", event.count},
                {"line", event.line}};
  if (!event.argv.empty()) object.push_back({"argv", event.argv});
  if (!event.url.empty()) object.push_back({"url", event.url});
  return object;
}

/// A member that is being read.
class Field {
 public:
  explicit Field(const Value& value, std::string_view key = "") : value_(value), key_(key) {}

  Field operator[](std::string_view key) const { return Field(value_[key], key); }
  explicit operator bool() const { return !value_.is_null(); }

  template <class Type>
  [[nodiscard]] const Type& as() const {
    if (value_.as<Type>() == nullptr) refuse();
    return *value_.as<Type>();
  }

  template <class Type>
  [[nodiscard]] bool is() const {
    return value_.as<Type>() != nullptr;
  }

  [[nodiscard]] std::optional<std::string> id() const { return read_id(value_); }
  [[nodiscard]] std::string text() const { return as<std::string>(); }
  [[nodiscard]] std::string text_or_empty() const { return *this ? text() : ""; }
  [[nodiscard]] bool flag() const { return as<bool>(); }
  [[nodiscard]] Seconds seconds() const { return Seconds(present(to_double(as<Number>()))); }
  [[nodiscard]] Size size() const { return Size(integer<std::uint64_t>()); }

  template <class Integer>
  [[nodiscard]] Integer integer() const {
    return present(text::to_integer<Integer>(as<Number>().spelling));
  }

  /// Goes by to_string(), so that the names are written once. Past the last enumerator that repeats a name
  /// or throws.
  template <class Enum>
  [[nodiscard]] Enum named() const {
    constexpr int most_enumerators = 64;
    try {
      for (int index = 0; index < most_enumerators; ++index) {
        if (value_.is(to_string(static_cast<Enum>(index)))) return static_cast<Enum>(index);
      }
    } catch (const std::out_of_range&) {
      refuse();
    }
    refuse();
  }

  /// Empty for a member that isn't there.
  template <class Read>
  [[nodiscard]] auto list(const Read& read) const {
    std::vector<std::invoke_result_t<Read, Field>> items;
    if (!*this) return items;
    for (const Value& item : as<Array>()) items.push_back(std::invoke(read, Field(item, key_)));
    return items;
  }

  template <class Read>
  [[nodiscard]] auto maybe(const Read& read) const {
    return *this ? std::optional(std::invoke(read, *this)) : std::nullopt;
  }

  /// What add_bytes() wrote.
  [[nodiscard]] std::string bytes(const std::string& key) const {
    const std::string exact_key = key + "_base64";
    const Field exact = (*this)[exact_key];
    return exact ? exact.present(text::from_base64(exact.as<std::string>())) : (*this)[key].text();
  }

  template <class Type>
  [[nodiscard]] Type present(std::optional<Type> read) const {
    if (!read) refuse();
    return std::move(*read);
  }

 private:
  [[noreturn]] void refuse() const {
    throw Error(ErrorKind::invalid_input,
                fmt::format(R"(it isn't a result that this husk can read: "{}" is {})", key_,
                            *this ? text::quote(to_text(value_)) : "missing"));
  }

  const Value& value_;
  std::string_view key_;
};

OutputFile read_file(const Field& file) {
  return {.path = file["path"].text(),
          .size = file["size"].size(),
          .content = file["content_base64"] ? file.bytes("content") : ""};
}

CaseResult read_case_result(const Field& one) {
  return {.id = one["id"].present(one.id()),
          .id_is_number = one["id"].is<Number>(),
          .passed = one["passed"].maybe(&Field::flag),
          .outcome = one["outcome"].maybe(&Field::named<Outcome>),
          .reason = one["reason"].text_or_empty(),
          .duration = one["duration_s"].maybe(&Field::seconds),
          .cpu_time = one["cpu_s"].maybe(&Field::seconds),
          .peak_memory = one["peak_memory_bytes"].maybe(&Field::size)};
}

SkippedFile read_skipped(const Field& file) {
  return {file["path"].text(), file["reason"].named<SkipReason>()};
}

Event read_event(const Field& event) {
  return {.category = event["category"].named<Category>(),
          .action = event["action"].text(),
          .target = event["target"].text(),
          .blocked = event["blocked"].maybe(&Field::flag),
          .source = event["source"].named<Source>(),
          .count = event["count"].integer<std::uint64_t>(),
          .argv = event["argv"].list(&Field::text),
          .line = event["line"].maybe(&Field::integer<int>),
          .url = event["url"].text_or_empty()};
}

Report read_report(const Field& report) {
  return {report["events"].list(read_event), report["reasons"].list(&Field::text)};
}

}  // namespace

void add_bytes(Object& object, const std::string& key, std::string_view bytes) {
  object.push_back({key, View{bytes}});
  if (!text::is_utf8(bytes)) object.push_back({key + "_base64", View{bytes, View::As::base64}});
}

std::string read_bytes(const Value& object, const std::string& key) {
  return Field(object).bytes(key);
}

Object result_object(const Result& result, FileContents contents) {
  Object object{{"outcome", to_string(result.outcome)},
                {"exit_code", result.exit_code},
                {"signal", result.signal},
                {"timed_out", result.timed_out()}};
  add_bytes(object, "stdout", result.out);
  add_bytes(object, "stderr", result.err);
  append(object, {{"duration_s", seconds(result.duration)},
                  {"cpu_s", seconds(result.cpu_time)},
                  {"peak_memory_bytes", bytes_or_null(result.peak_memory)},
                  {"starved_s", seconds(result.starved)},
                  {"out_of_cpu_time", result.out_of_cpu_time},
                  {"thrashing", result.thrashing},
                  {"files", array_of(result.files,
                                     contents == FileContents::included ? whole_file_object : file_object)},
                  {"skipped_files", array_of(result.skipped_files, skipped_object)},
                  {"unlisted_skipped_files", result.unlisted_skipped_files},
                  {"left_out", array_of(result.left_out, skipped_object)}});
  if (result.test_finished) {
    append(object, {{"test_finished", result.test_finished},
                    {"test_failure", or_null(result.test_failure)},
                    {"test_unrunnable", result.test_unrunnable}});
  }
  if (const auto& report = result.report) {
    object.push_back({"report", Object{{"complete", report->complete()},
                                       {"reasons", report->reasons},
                                       {"events", array_of(report->events, event_object)}}});
  }
  return object;
}

Result read_result(const Value& object) {
  const Field result(object);
  return {.outcome = result["outcome"].named<Outcome>(),
          .exit_code = result["exit_code"].maybe(&Field::integer<int>),
          .signal = result["signal"].maybe(&Field::integer<int>),
          .test_finished = result["test_finished"].maybe(&Field::flag),
          .test_failure = result["test_failure"].text_or_empty(),
          .test_unrunnable = result["test_unrunnable"].maybe(&Field::flag).value_or(false),
          .out = result.bytes("stdout"),
          .err = result.bytes("stderr"),
          .duration = result["duration_s"].seconds(),
          .cpu_time = result["cpu_s"].maybe(&Field::seconds),
          .peak_memory = result["peak_memory_bytes"].maybe(&Field::size),
          .starved = result["starved_s"].maybe(&Field::seconds),
          .out_of_cpu_time = result["out_of_cpu_time"].maybe(&Field::flag).value_or(false),
          .thrashing = result["thrashing"].maybe(&Field::flag).value_or(false),
          .files = result["files"].list(read_file),
          .skipped_files = result["skipped_files"].list(read_skipped),
          .unlisted_skipped_files =
              result["unlisted_skipped_files"].maybe(&Field::integer<std::size_t>).value_or(0),
          .left_out = result["left_out"].list(read_skipped),
          .report = result["report"].maybe(read_report)};
}

Object error_object(const Error& error) {
  return {{"error", Object{{"kind", to_string(error.kind())},
                           {"message", error.what()},
                           {"subject", or_null(error.subject())}}}};
}

Error read_error(const Value& object) {
  const Field error = Field(object)["error"];
  return {error["kind"].named<ErrorKind>(), error["message"].text(), error["subject"].text_or_empty()};
}

Object job_result_object(const JobResult& job) {
  Object object{{"format", results_format}, {"id", id_value(job.id, job.id_is_number)},
                {"line", job.line},         {"digest", or_null(job.digest)},
                {"passed", job.passed},     {"reason", or_null(job.reason)}};
  if (!job.settings.empty()) object.push_back({"settings", job.settings});
  if (job.error) {
    append(object, error_object(*job.error));
  } else if (job.result) {
    append(object, result_object(*job.result, FileContents::included));
  }
  if (!job.cases.empty()) object.push_back({"cases", array_of(job.cases, case_result_object)});
  return object;
}

JobResult read_job_result(const Value& object) {
  const Field line(object);
  if (line["format"].integer<int>() > results_format)
    throw Error(ErrorKind::invalid_input, "it was written by a newer husk; use that one");
  JobResult job{.id = line["id"].present(read_id(object)),
                .id_is_number = object["id"].as<Number>() != nullptr,
                .line = line["line"].integer<std::size_t>(),
                .digest = line["digest"].text_or_empty(),
                .passed = line["passed"].flag(),
                .reason = line["reason"].text_or_empty(),
                .cases = line["cases"].list(read_case_result)};
  if (const Field settings = line["settings"]) {
    for (const auto& [flag, value] : settings.as<Object>())
      job.settings[flag] = Field(value, "settings").text();
  }
  if (line["error"]) {
    job.error = read_error(object);
  } else {
    job.result = read_result(object);
  }
  return job;
}

}  // namespace husk::json
