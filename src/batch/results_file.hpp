#pragma once

#include "batch/record.hpp"

namespace husk::batch {

/// Holds one line for each job, in input order, whenever the process dies.
///
/// New lines are appended. Where a job has to run again ahead of verdicts that are kept, the lines go to a
/// second file, which replaces the first as soon as it has all of that one's verdicts.
class ResultsFile {
 public:
  /// Opens and locks the file, and changes nothing in it. Throws invalid_input.
  ResultsFile(const std::filesystem::path& path, bool resume);

  /// The second file.
  static std::filesystem::path rewritten_path(const std::filesystem::path& path);

  /// The lines of earlier runs. It stays readable after it was replaced.
  [[nodiscard]] const File& earlier() const { return file_; }

  /// Drops all that follows the last verdict, which ends at `kept_end`. `has_gaps` if an error precedes it.
  void begin(std::uint64_t kept_end, bool has_gaps);

  /// Takes the next job's end. `earlier` is its line from before, where it has one.
  void keep(const StoredRecord& earlier);
  void add(const JobResult& job, const std::optional<StoredRecord>& earlier);

  /// Carries over the lines of the jobs that weren't reached.
  void finish();

 private:
  void replace_earlier();

  std::filesystem::path path_;
  File file_;
  std::optional<File> rewritten_;
  std::filesystem::path rewritten_path_;  ///< Empty once it has taken the first file's place.
  std::uint64_t carried_ = 0;             ///< The earlier lines before this offset are dealt with.
  std::uint64_t kept_end_ = 0;
};

}  // namespace husk::batch
