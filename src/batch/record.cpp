#include "batch/record.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <ostream>
#include <utility>

#include "json/result_json.hpp"
#include "text/json.hpp"

namespace husk::batch {
namespace {

using nlohmann::json;
using Status = Record::Status;

/// Goes up only for a change that an older reader would misread. A new field isn't one.
constexpr int results_format = 1;
constexpr std::string_view line_start = R"({"format": )";

std::string tail(std::string_view err) {
  constexpr std::size_t most = 2000;
  return std::string(err.substr(err.size() - std::min(err.size(), most)));
}

/// A kill leaves the start of a line, and a power cut can leave zeros.
bool is_torn(const Line& line) {
  const std::string_view written = std::string_view(line.text).substr(0, line.text.find('\0'));
  return !line.whole && (written.starts_with(line_start) || line_start.starts_with(written));
}

Record parse_record(const json& object) {
  const json& id = object.at("id");
  Record record{.id = id.is_number() ? id.dump() : id.get<std::string>()};
  if (object.contains("error")) {
    // A job that was wrong may have been mended since, so any job can take its place.
    if (object.at("error").at("kind") != to_string(ErrorKind::invalid_input))
      record.digest = object.at("digest");
    return record;
  }
  record.digest = object.at("digest");
  record.status = object.at("passed").get<bool>() ? Status::passed : Status::failed;
  record.outcome = object.at("outcome");
  record.seconds = object.at("duration_s");
  if (record.status == Status::failed) {
    record.message = object.at("reason");
    record.err_tail = tail(object.at("stderr").get_ref<const std::string&>());
  }
  return record;
}

}  // namespace

Record record_of(const JobResult& job) {
  if (job.error) return {.id = job.id, .digest = job.digest, .message = job.error->what()};
  return {.id = job.id,
          .digest = job.digest,
          .status = job.passed ? Status::passed : Status::failed,
          .outcome = std::string(to_string(job.result->outcome)),
          .message = job.reason,
          .err_tail = job.passed ? "" : tail(job.result->err),
          .seconds = job.result->duration.count()};
}

std::optional<StoredRecord> RecordReader::next() {
  const std::optional<Line> line = lines_.next();
  if (!line) return std::nullopt;
  const auto refusal = [&](std::string_view why) {
    return Error(ErrorKind::invalid_input,
                 fmt::format("can't resume: line {} of {} {}", line->number, file_.name(), why));
  };
  try {
    const json object = json::parse(line->text);
    if (object.at("format").get<int>() > results_format)
      throw refusal("was written by a newer husk; resume with that one");
    StoredRecord stored{parse_record(object), line->number, line->begin, line->end};
    stored.kept = line->whole && stored.status != Status::error;
    if (object.contains("settings")) object["settings"].get_to(stored.settings);
    return stored;
  } catch (const json::exception&) {
    if (is_torn(*line)) return std::nullopt;
    throw refusal("isn't a result of husk batch; name another file, or cut this one off before that line");
  }
}

}  // namespace husk::batch

void husk::write_json(std::ostream& stream, const JobResult& job) {
  const auto or_null = [](const std::string& value) {
    return value.empty() ? "null" : text::json_string(value);
  };
  stream << fmt::format(R"({}{}, "id": {}, "line": {}, "digest": {}, "passed": {}, "reason": {})",
                        batch::line_start, batch::results_format,
                        job.id_is_number ? job.id : text::json_string(job.id), job.line, or_null(job.digest),
                        job.passed, or_null(job.reason));
  if (!job.settings.empty()) {
    const char* separator = R"(, "settings": {)";
    for (const auto& [flag, value] : job.settings)
      stream << std::exchange(separator, ", ") << text::json_string(flag) << ": " << text::json_string(value);
    stream << '}';
  }
  if (job.error) {
    run::write_members(stream << ", ", *job.error);
  } else if (job.result) {
    run::write_members(stream << ", ", *job.result);
  }
  stream << '}';
}
