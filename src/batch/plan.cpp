#include "batch/plan.hpp"

#include <fmt/format.h>

#include "text/printable.hpp"

namespace husk::batch {
namespace {

[[noreturn]] void refuse_results(const File& file, const StoredRecord& record, std::string_view mismatch) {
  throw Error(
      ErrorKind::invalid_input,
      fmt::format("can't resume: {} belongs to other jobs. Its line {} is for the job {}, {}; give the "
                  "same jobs and --shard as before, or a new results file",
                  file.name(), record.line, text::quote(record.id), mismatch));
}

void check_match(const File& file, const StoredRecord& record, Entry& entry) {
  add_digest(entry);
  if (record.digest == entry.report.digest || (record.digest.empty() && !record.kept)) return;
  refuse_results(file, record,
                 record.id == entry.report.id ? "which has changed since"
                                              : "where " + text::quote(entry.report.id) + " comes now");
}

}  // namespace

std::optional<Plan> make_plan(const Source& source, const BatchOptions& options, const File* earlier) {
  Plan plan;
  std::optional<RecordReader> records;
  if (earlier != nullptr) records.emplace(*earlier);
  for (const auto cursor = source(); !options.each.cancel.cancelled() && cursor->step();) {
    if (plan.all_jobs++ % options.shard.count != options.shard.index) continue;
    ++plan.total;
    const auto record = records ? records->next() : std::nullopt;
    if (!record) records.reset();
    if (!record && plan.containers == options.jobs) continue;
    Entry entry = cursor->read();
    if (record) check_match(*earlier, *record, entry);
    if (record && record->kept) {
      ++plan.kept;
      plan.lines = plan.total;
      plan.kept_end = record->end;
    } else if (!entry.report.error && plan.containers < options.jobs) {
      ++plan.containers;
    }
  }
  if (options.each.cancel.cancelled()) return std::nullopt;
  if (const auto extra = records ? records->next() : std::nullopt)
    refuse_results(*earlier, *extra, "which is past the last job");
  return plan;
}

Feed::Feed(const Source& source, const Plan& plan, Shard shard, const File* earlier)
    : cursor_(source()), shard_(shard), seen_(plan.all_jobs), records_left_(plan.lines) {
  if (earlier != nullptr) records_.emplace(*earlier);
}

Task Feed::next() {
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
    if (records_left_ > 0) {
      --records_left_;
      task.earlier = records_->next();
    }
    return task;
  }
  throw Error(ErrorKind::invalid_input,
              "the jobs file got shorter while the batch ran; put it back, and go on with --resume");
}

}  // namespace husk::batch
