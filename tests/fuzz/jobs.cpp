#include <nlohmann/json.hpp>

#include "batch/job_line.hpp"
#include "fuzz/properties.hpp"
#include "json/job.hpp"
#include "json/syntax.hpp"
#include "text/printable.hpp"

namespace husk::fuzz {
namespace {

/// The masking of numbers and escapes has to change nothing that the library reads by itself.
void compare_with_library(std::string_view input) {
  std::string ours;
  try {
    std::string flaw;
    ours = json::to_text(json::parse(input, json::Dialect::strict, &flaw));
    if (!flaw.empty()) return;
    std::ignore = nlohmann::json::parse(input).size();
  } catch (const Error&) {
    require(!nlohmann::json::accept(input), "valid JSON is read");
    return;
  } catch (const nlohmann::json::exception& error) {
    constexpr int number_overflow = 406;
    require(error.id == number_overflow, "only valid JSON is read");
    return;
  }
  require(nlohmann::json::parse(ours) == nlohmann::json::parse(input), "JSON keeps its meaning");
}

}  // namespace

std::size_t jobs(std::string_view input) {
  compare_with_library(input);
  const batch::Entry entry = batch::parse_job({.text = std::string(input), .number = 1}, std::nullopt);
  for (const auto& error : {entry.report.error, entry.objection}) {
    if (!error) continue;
    const std::string_view message = error->what();
    require(error->kind() == ErrorKind::invalid_input, "a rejection is invalid_input");
    require(message.size() < 2000 && text::printable(message) == message, "a message is short and printable");
  }
  require(
      !entry.report.id_is_number || json::parse(entry.report.id, json::Dialect::strict).as<json::Number>(),
      "an id that is written without quotes is a number");
  if (entry.report.error) return 0;
  require(!entry.job.script, "a job with no folder names no host path");
  const BatchJob again = json::read_job(json::parse(json::to_text(json::job_object(entry.job))));
  require(again == entry.job, "a job is the same when written and read again");
  return 1;
}

}  // namespace husk::fuzz
