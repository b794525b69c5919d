#include "batch/plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "batch/spool.hpp"
#include "text/printable.hpp"

namespace husk::batch {
namespace {

[[noreturn]] void refuse_results(const File& file, const StoredRecord& record, std::string_view mismatch) {
  throw Error(
      ErrorKind::invalid_input,
      fmt::format("can't resume: {} belongs to other jobs. Its line {} is for the job {}, {}; give the "
                  "same jobs and {} as before, or a new results file",
                  file.name(), record.line, text::quote(record.id), mismatch, term("shard")));
}

void check_match(const File& file, const StoredRecord& record, Entry& entry) {
  add_digest(entry);
  if (record.digest == entry.report.digest || (record.digest.empty() && !record.kept)) return;
  refuse_results(file, record,
                 record.id == entry.report.id ? "which has changed since"
                                              : "where " + text::quote(entry.report.id) + " comes now");
}

/// A setting that either side doesn't know is taken to be the same. The CPU time is only written where it is
/// set.
void check_settings(const File& file, const StoredRecord& record, Settings settings) {
  Settings earlier = record.settings;
  if (!earlier.empty()) earlier.emplace("cpu-time", "");
  settings.emplace("cpu-time", "");
  std::vector<std::string> changes;
  for (const auto& [flag, before] : earlier) {
    const auto now = settings.find(flag);
    if (now == settings.end() || now->second == before) continue;
    const auto shown = [](const std::string& value) { return value.empty() ? "unset" : text::quote(value); };
    std::string option = flag;
    std::ranges::replace(option, '-', '_');
    changes.push_back(
        flag == "env" ? term("env") + " differs"
                      : fmt::format("{} was {} and is {}", term(option), shown(before), shown(now->second)));
  }
  if (changes.empty()) return;
  throw Error(ErrorKind::invalid_input,
              fmt::format("can't resume: line {} of {} was run with other settings ({}); give the same ones "
                          "as before, or a new results file",
                          record.line, file.name(), fmt::join(changes, ", ")));
}

}  // namespace

std::optional<Plan> make_plan(const Source& source, const BatchOptions& options, const File* earlier) {
  if (source.stream) return Plan{.containers = options.jobs, .streamed = true};
  Plan plan;
  std::size_t index = 0;
  const Settings settings = settings_of(options);
  std::optional<RecordReader> records;
  if (earlier != nullptr) records.emplace(*earlier);
  for (const auto cursor = source(); !options.each.cancel.cancelled() && cursor->step();) {
    if (index++ % options.shard.count != options.shard.index) continue;
    ++plan.total;
    const auto record = records ? records->next() : std::nullopt;
    if (!record) records.reset();
    if (!record && plan.containers == options.jobs) continue;
    Entry entry = cursor->read();
    if (record) check_match(*earlier, *record, entry);
    if (record && record->kept) {
      check_settings(*earlier, *record, settings);
      ++plan.kept;
      plan.lines = plan.total;
      plan.kept_end = record->end;
    } else if (!entry.report.error && !entry.objection && plan.containers < options.jobs) {
      ++plan.containers;
    }
  }
  if (options.each.cancel.cancelled()) return std::nullopt;
  if (const auto extra = records ? records->next() : std::nullopt)
    refuse_results(*earlier, *extra, "which is past the last job");
  return plan;
}

Feed::Feed(const Source& source, const Plan& plan, Shard shard, const File* earlier)
    : cursor_(source()),
      stream_(source.stream),
      shard_(shard),
      jobs_left_(plan.total),
      records_left_(plan.lines) {
  if (earlier != nullptr) records_.emplace(*earlier);
}

std::optional<Task> Feed::next() {
  if (!stream_ && jobs_left_ == 0) return std::nullopt;
  while (cursor_->step()) {
    Task task{cursor_->read()};
    JobResult& report = task.report;
    // The line number that stands in for a malformed job's id mustn't cost another job its run.
    const auto before = report.error ? std::nullopt : seen_.add(report.id, report.line);
    if (index_++ % shard_.count != shard_.index) continue;
    if (before) {
      report.error = Error(ErrorKind::invalid_input,
                           fmt::format("line {}: the id {} repeats that of line {}; give each job its own",
                                       report.line, text::quote(report.id), *before));
    }
    if (!report.error) report.error = task.objection;
    if (records_left_ > 0) {
      --records_left_;
      task.earlier = records_->next();
    }
    if (!stream_) --jobs_left_;
    ++handed_out_;
    return task;
  }
  if (stream_) return std::nullopt;
  throw Error(ErrorKind::invalid_input,
              "the jobs file got shorter while the batch ran; put it back, and go on with " + term("resume"));
}

void Feed::stop() const {
  if (stream_) stream_->stop();
}

}  // namespace husk::batch
