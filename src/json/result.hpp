// Results and errors as JSON. An object that is made here points into what it was made from. The readers
// pass over members that they don't know, and throw invalid_input for an object that isn't of their kind.
#pragma once

#include <husk/batch.hpp>

#include "json/value.hpp"

namespace husk::json {

/// Goes up only for a change that an older reader would misread. A new member isn't one.
inline constexpr int results_format = 1;

enum class FileContents { left_out, included };

/// By default, what `husk run --json` prints.
Object result_object(const Result& result, FileContents contents = FileContents::left_out);
Result read_result(const Value& object);

/// `{"error": {"kind": …, "message": …}}`.
Object error_object(const Error& error);
Error read_error(const Value& object);

/// A line of the results file. Every later husk has to read what this one writes: see docs/batch.md.
Object job_result_object(const JobResult& job);
JobResult read_job_result(const Value& object);

/// Adds `"KEY": text`, and where that isn't UTF-8 also `"KEY_base64"` with the exact bytes.
void add_bytes(Object& object, const std::string& key, std::string_view bytes);
std::string read_bytes(const Value& object, const std::string& key);

}  // namespace husk::json
