#pragma once

#include "batch/record.hpp"
#include "text/junit_file.hpp"

namespace husk::batch {

/// The report's head has the counts, so its cases wait in a temporary file.
class JunitReport {
 public:
  explicit JunitReport(const std::filesystem::path& path);

  void add(const Record& record);
  /// `summary` has to count the records that were added, and no other. `more_may_come` if the jobs' stream
  /// hadn't ended.
  void finish(const BatchSummary& summary, bool more_may_come = false) const;

 private:
  text::JunitFile file_;
  File cases_ = File::temporary();
  std::uint64_t cases_end_ = 0;  ///< A full disk can leave part of a case after it.
};

}  // namespace husk::batch
