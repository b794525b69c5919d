// A job as JSON. It can come from a stranger, so it names nothing on the host: BatchJob::script is never set.
#pragma once

#include <husk/batch.hpp>

#include "json/value.hpp"

namespace husk::json {

/// Takes husk's own keys out of a parsed object, and passes over the others: see misnamed_key(). A null
/// counts as absent, since that is how a table's empty cell is exported. Throws invalid_input.
BatchJob read_job(Value object);

/// The job's "id" as text, if it has one. Throws invalid_input.
std::optional<std::string> read_id(const Value& object);

/// What read_id() reads back. It points into `id`.
Value id_value(const std::string& id, bool is_number);

/// Takes out the member's bytes, where a number stands for its spelling. Throws invalid_input.
std::optional<std::string> take_data(Value& object, std::string_view key);

// The other kinds of member that a job has, for requests that have them too. These throw invalid_input.

std::map<std::string, std::string> map_of(Value value, std::string_view key);
std::map<std::string, std::string> files_of(Value value);
std::optional<double> number_of(const Value& object, std::string_view key);  ///< Empty unless it is one.
std::optional<Seconds> seconds_of(const Value& object, std::string_view key);
bool flag_of(const Value& object, std::string_view key);
std::optional<Size> take_size(Value& object, std::string_view key);
std::string size_text(Size size);  ///< What take_size() reads back.

/// What read_job() reads back. It points into `job`. Throws invalid_input for a job with a script, or with
/// code that isn't UTF-8.
Object job_object(const BatchJob& job);

}  // namespace husk::json
