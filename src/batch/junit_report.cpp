#include "batch/junit_report.hpp"

#include <fmt/format.h>

#include "text/junit.hpp"

namespace husk::batch {
namespace {

using Status = text::JunitCase::Status;

constexpr std::string_view suite = "husk batch";

}  // namespace

JunitReport::JunitReport(const std::filesystem::path& path) : file_(path, std::string(suite)) {}

void JunitReport::add(const Record& record) {
  const Status status = record.status == Record::Status::passed   ? Status::passed
                        : record.status == Record::Status::failed ? Status::failure
                                                                  : Status::error;
  const std::string xml =
      text::junit_case(suite, {record.id, status, record.message, record.err_tail, record.seconds});
  cases_.write(xml);
  cases_end_ += xml.size();
}

void JunitReport::finish(const BatchSummary& summary, bool more_may_come) const {
  // Without this case, a batch that was cut short could look all green.
  const bool cut_short = summary.unfinished() > 0 || more_may_come;
  const std::string to_go = more_may_come ? "the batch ended before its input did"
                                          : fmt::format("the batch ended with {} of {} jobs to go",
                                                        summary.unfinished(), summary.total);
  const std::size_t errors = summary.errors + (cut_short ? 1 : 0);
  std::string head =
      text::junit_head(suite, summary.passed + summary.failed + errors, summary.failed, errors);
  std::string tail = cut_short ? text::junit_case(suite, {"(unfinished jobs)", Status::error, to_go}) : "";
  tail += text::junit_tail;
  std::uint64_t copied = 0;
  file_.write([&] {
    if (!head.empty()) return std::exchange(head, "");
    std::string cases = cases_.read_at(copied, std::min<std::uint64_t>(cases_end_ - copied, 65536));
    copied += cases.size();
    return cases.empty() ? std::exchange(tail, "") : cases;
  });
}

}  // namespace husk::batch
