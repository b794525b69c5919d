#include "batch/job_line.hpp"

#include <fmt/format.h>

#include "json/job.hpp"
#include "json/job_keys.hpp"
#include "json/syntax.hpp"
#include "text/printable.hpp"

namespace husk::batch {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const std::string& why) {
  throw Error(ErrorKind::invalid_input, why);
}

json::Value parse_object(const Line& line, std::string& flaw) {
  const std::string remedy = "; write each job as one JSON object on a line of its own, in UTF-8";
  if (line.too_long) refuse(fmt::format("it is over the limit of {} for a job", to_string(longest_job_line)));
  json::Value object;
  try {
    object = json::parse(line.text, json::Dialect::python, &flaw);
  } catch (const Error& error) {
    refuse(error.what() + remedy);
  }
  if (!object.is_object()) refuse(fmt::format("it is a JSON {}{}", object.type_name(), remedy));
  return object;
}

fs::path script_beneath(const std::string& name, const std::optional<fs::path>& folder) {
  if (!folder) refuse(R"(jobs from a pipe have no folder for "script" to be in; give "code")");
  fs::path path = *folder / name;
  std::error_code absent;
  const fs::path inside = fs::canonical(path, absent).lexically_relative(*folder);
  // One message for all, so that a jobs file can't learn what exists outside.
  if (name.find('\0') != std::string::npos || inside.empty() || *inside.begin() == ".." ||
      !fs::is_regular_file(path, absent)) {
    refuse(fmt::format(
        R"("script" {} isn't a file beneath the jobs file's folder; put it there, or give "code")",
        text::quote(name)));
  }
  return path;
}

BatchJob take_job(json::Value object, const std::optional<fs::path>& folder) {
  const auto script = json::take_data(object, "script");
  if (object["code"].is_null() != script.has_value()) {
    const auto hint = script ? std::nullopt : json::misnamed_program(object);
    refuse(fmt::format(R"(a job needs either "code" or "script", and this has {}{})",
                       script ? "both" : "neither", hint ? ": " + *hint : ""));
  }
  if (script) object.as<json::Object>()->push_back({"code", ""});
  BatchJob job = json::read_job(std::move(object));
  if (script) job.script = script_beneath(*script, folder);
  return job;
}

}  // namespace

Entry parse_job(const Line& line, const std::optional<fs::path>& folder) {
  Entry entry{.report = {.id = std::to_string(line.number), .id_is_number = true, .line = line.number}};
  const auto error_at_line = [&](std::string_view why) {
    return Error(ErrorKind::invalid_input, fmt::format("line {}: {}", line.number, why));
  };
  try {
    std::string flaw;
    json::Value object = parse_object(line, flaw);
    if (auto id = json::read_id(object)) {
      entry.report.id = std::move(*id);
      entry.report.id_is_number = object["id"].as<json::Number>() != nullptr;
    }
    if (const auto objection = flaw.empty() ? json::misnamed_key(object) : flaw + "; remove that part")
      entry.objection = error_at_line(*objection);
    entry.job = take_job(std::move(object), folder);
  } catch (const Error& error) {
    entry.report.error = error_at_line(error.what());
  }
  return entry;
}

}  // namespace husk::batch
