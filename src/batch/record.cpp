#include "batch/record.hpp"

#include <fmt/format.h>

#include "json/result.hpp"
#include "json/syntax.hpp"
#include "text/strings.hpp"

namespace husk::batch {
namespace {

std::string tail(std::string_view err) {
  constexpr std::size_t most = 2000;
  return std::string(err.substr(err.size() - std::min(err.size(), most)));
}

/// A kill leaves the start of a line, and a power cut can leave zeros. Nothing else in the file vouches for
/// its first line, so other bytes after zeros are then taken for a binary file.
bool is_torn(const Line& line) {
  const std::size_t zeros = line.text.find('\0');
  return !line.whole && starts_as_record(std::string_view(line.text).substr(0, zeros)) &&
         (line.number > 1 || line.text.find_first_not_of('\0', zeros) == std::string::npos);
}

}  // namespace

bool starts_as_record(std::string_view bytes) {
  const std::string start = fmt::format(R"({{"format": {}, "id": )", json::results_format);
  return bytes.starts_with(start) || start.starts_with(bytes);
}

Record record_of(const JobResult& job) {
  if (job.error) return {.id = job.id, .digest = job.digest, .message = job.error->what()};
  return {.id = job.id,
          .digest = job.digest,
          .status = job.passed ? Record::Status::passed : Record::Status::failed,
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
  json::Value object;
  try {
    object = json::parse(line->text);
    JobResult job = json::read_job_result(object);
    // A job that was wrong may have been mended since, so any job can take its place.
    if (job.error && job.error->kind() == ErrorKind::invalid_input) job.digest.clear();
    return StoredRecord{
        record_of(job),         line->number, line->begin, line->end, line->whole && !job.error,
        std::move(job.settings)};
  } catch (const Error&) {
    if (object.is_null() && is_torn(*line)) return std::nullopt;
    const auto* format = object["format"].as<json::Number>();
    if (format != nullptr && text::to_integer<int>(format->spelling) > json::results_format)
      throw refusal("was written by a newer husk; resume with that one");
    throw refusal("isn't a result of husk batch; name another file, or cut this one off before that line");
  }
}

}  // namespace husk::batch
