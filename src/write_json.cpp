#include "json/cell.hpp"
#include "json/result.hpp"
#include "json/syntax.hpp"

namespace husk {

void write_json(std::ostream& stream, const Result& result) {
  json::write(stream, json::result_object(result));
}

void write_json(std::ostream& stream, const JobResult& job) {
  json::write(stream, json::job_result_object(job));
}

void write_json(std::ostream& stream, const CellResult& cell) {
  json::write(stream, json::cell_object(cell));
}

}  // namespace husk
