// From results to a verdict. Nothing here runs anything.
#pragma once

#include "judge/compare.hpp"

namespace husk::judge {

/// What a verdict needs to know of how a program was run.
struct Terms {
  Seconds timeout{};
  std::optional<Seconds> cpu_time{};
  std::optional<Size> memory{};  ///< The job's own.
  Size max_output{};
  bool has_test = false;
  bool is_call = false;
  bool wants_files = false;
  std::set<Category> fail_on{};
};

/// The terms that `job` itself holds.
Terms terms_of(const Job& job);

/// Makes a run that went over the job's own memory limit out_of_memory.
void apply_memory_limit(const Terms& terms, Result& result);

/// Why a run has failed, whatever its answer is.
Fault why_failed(const Terms& terms, const Result& result);

/// The error of a run that still can't be given a verdict.
std::optional<Error> why_unjudged(const Terms& terms, const Result& result);

/// Makes one verdict of those on a job's cases. It keeps the output of only one.
class Tally {
 public:
  explicit Tally(const std::vector<Case>& cases);

  /// For the next case.
  void add(Result result, const Fault& fault);
  Verdict finish() &&;

 private:
  Verdict verdict_;
  std::size_t added_ = 0;
  std::size_t failed_ = 0;
};

/// The id of the case at this index.
std::string id_of(const Case& one, std::size_t index);

}  // namespace husk::judge
