#pragma once

#include <husk/batch.hpp>

namespace husk::batch {

/// Why the job didn't pass, or nothing if it did. The reason never quotes the expected output.
std::optional<std::string> why_failed(const BatchJob& job, const Job& limits, const Result& result,
                                      const std::set<Category>& fail_on = {});

/// The error of a job that ran and still can't be given a verdict.
std::optional<Error> why_unjudged(const Result& result);

}  // namespace husk::batch
