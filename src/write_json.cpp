#include "json/result.hpp"
#include "json/syntax.hpp"

namespace husk {

void write_json(std::ostream& stream, const Result& result) {
  json::write(stream, json::result_object(result));
}

void write_json(std::ostream& stream, const JobResult& job) {
  json::write(stream, json::job_result_object(job));
}

}  // namespace husk
