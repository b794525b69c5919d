#include "batch/junit_report.hpp"

#include <fcntl.h>

#include <fmt/format.h>

#include "text/junit.hpp"

namespace husk::batch {
namespace {

constexpr std::string_view suite = "husk batch";

}  // namespace

JunitReport::JunitReport(const std::filesystem::path& path)
    : file_(path, O_WRONLY | O_CREAT | O_TRUNC, "the JUnit report") {}

void JunitReport::add(const Record& record) const {
  using Status = text::JunitCase::Status;
  const Status status = record.status == Record::Status::passed   ? Status::passed
                        : record.status == Record::Status::failed ? Status::failure
                                                                  : Status::error;
  cases_.write(text::junit_case(suite, {record.id, status, record.message, record.err_tail, record.seconds}));
}

void JunitReport::finish(const BatchSummary& summary) const {
  // Without this case, a batch that was cut short could look all green.
  const bool cut_short = summary.unfinished() > 0;
  if (cut_short) {
    add({.id = "(unfinished jobs)",
         .message =
             fmt::format("the batch ended with {} of {} jobs to go", summary.unfinished(), summary.total)});
  }
  const std::size_t errors = summary.errors + (cut_short ? 1 : 0);
  file_.write(text::junit_head(suite, summary.passed + summary.failed + errors, summary.failed, errors));
  file_.copy_from(cases_);
  file_.write(text::junit_tail);
}

}  // namespace husk::batch
