#pragma once

#include "batch/record.hpp"

namespace husk::batch {

/// The report's head has the counts, so its cases wait in a temporary file.
class JunitReport {
 public:
  /// Empties the file, so that a bad path shows at once and an old report can't pass for this run's.
  explicit JunitReport(const std::filesystem::path& path);

  void add(const Record& record) const;
  void finish(const BatchSummary& summary) const;

 private:
  File file_;
  File cases_ = File::temporary();
};

}  // namespace husk::batch
