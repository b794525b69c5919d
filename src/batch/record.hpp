// A line of the results file.
#pragma once

#include <husk/batch.hpp>

#include "batch/file.hpp"

namespace husk::batch {

/// What the summary, the JUnit report and --resume need of a job's end. It stays small.
struct Record {
  enum class Status { passed, failed, error };
  std::string id{};
  std::string digest{};
  Status status = Status::error;
  std::string outcome{};
  std::string message{};
  std::string err_tail{};
  double seconds = 0;
};

Record record_of(const JobResult& job);

/// Whether a results file can start with these bytes.
bool starts_as_record(std::string_view bytes);

/// A record and its place in the results file.
struct StoredRecord : Record {
  std::size_t line = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  bool kept = false;  ///< It is a verdict on a whole line, so its job isn't run again.
  std::map<std::string, std::string> settings{};  ///< Empty in a line that doesn't have them.
};

class RecordReader {
 public:
  explicit RecordReader(const File& file) : file_(file), lines_(file) {}

  /// Nothing at the end, or at a torn last line. Throws invalid_input for any other line that isn't a result.
  std::optional<StoredRecord> next();

 private:
  const File& file_;
  LineReader lines_;
};

}  // namespace husk::batch
