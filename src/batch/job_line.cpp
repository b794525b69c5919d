#include "batch/job_line.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::batch {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

template <class... Args>
void require(bool holds, fmt::format_string<Args...> message, Args&&... args) {
  if (!holds) throw Error(ErrorKind::invalid_input, fmt::format(message, std::forward<Args>(args)...));
}

json parse_object(const Line& line) {
  constexpr std::string_view remedy = "write each job as one JSON object on a line of its own";
  require(!line.too_long, "it is over the limit of {} for a job", to_string(longest_job_line));
  json object;
  try {
    object = json::parse(line.text);
  } catch (const json::exception& error) {
    require(text::is_utf8(line.text), "it isn't UTF-8; save the file as UTF-8");
    // The library's own words follow its position, and end with all of the token that it was reading.
    std::string_view cause = error.what();
    if (const auto column = cause.find("column "); column != std::string_view::npos)
      cause.remove_prefix(column);
    cause = cause.substr(0, std::min<std::size_t>(cause.find("; last read"), 200));
    require(false, "it isn't valid JSON ({}); {}", text::printable(cause), remedy);
  }
  require(object.is_object(), "it is a JSON {}; {}", object.type_name(), remedy);
  return object;
}

/// Null counts as absent, since that is how a table's empty cell is exported.
json* member(json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

std::string take_text(json& value, std::string_view key) {
  if (value.is_number_integer()) return value.dump();
  require(value.is_string(), R"("{}" has a JSON {} where a string belongs)", key, value.type_name());
  return std::move(value.get_ref<std::string&>());
}

std::optional<std::string> take_optional_text(json& object, const char* key) {
  json* const value = member(object, key);
  return value != nullptr ? std::optional(take_text(*value, key)) : std::nullopt;
}

std::map<std::string, std::string> take_map(json& object, const char* key) {
  std::map<std::string, std::string> map;
  if (json* const value = member(object, key)) {
    require(value->is_object(), R"("{}" must be an object that maps names to strings)", key);
    for (auto& [name, content] : value->get_ref<json::object_t&>()) map[name] = take_text(content, key);
  }
  return map;
}

void take_id(json& object, JobResult& report) {
  json* const id = member(object, "id");
  if (id == nullptr) return;
  require(id->is_string() || id->is_number(), R"("id" must be a string or a number)");
  require(!id->is_number_float() || std::abs(id->get<double>()) < 0x1p53,
          R"("id" is too large a number to keep exactly; write it as a string)");
  report.id_is_number = id->is_number();
  report.id = id->is_number() ? id->dump() : take_text(*id, "id");
}

fs::path script_beneath(const std::string& name, const std::optional<fs::path>& folder) {
  require(folder.has_value(), R"(jobs from a pipe have no folder for "script" to be in; give "code")");
  fs::path path = *folder / name;
  std::error_code absent;
  const fs::path inside = fs::canonical(path, absent).lexically_relative(*folder);
  // One message for all, so that a jobs file can't learn what exists outside.
  require(name.find('\0') == std::string::npos && !inside.empty() && *inside.begin() != ".." &&
              fs::is_regular_file(path, absent),
          R"("script" {} isn't a file beneath the jobs file's folder; put it there, or give "code")",
          text::quote(name));
  return path;
}

BatchJob take_job(json& object, const std::optional<fs::path>& folder) {
  BatchJob job{.input = take_optional_text(object, "stdin"),
               .env = take_map(object, "env"),
               .files = take_map(object, "files"),
               .test = take_optional_text(object, "test"),
               .expect_stdout = take_optional_text(object, "expect_stdout")};
  auto code = take_optional_text(object, "code");
  const auto script = take_optional_text(object, "script");
  require(code.has_value() != script.has_value(), R"(a job needs either "code" or "script", and this has {})",
          code ? "both" : "neither");
  if (code) job.code = std::move(*code);
  if (script) job.script = script_beneath(*script, folder);
  if (json* const args = member(object, "args")) {
    require(args->is_array(), R"("args" must be an array of strings)");
    for (json& arg : *args) job.args.push_back(take_text(arg, "args"));
  }
  if (const json* const timeout = member(object, "timeout_s")) {
    require(timeout->is_number() && timeout->get<double>() > 0, R"("timeout_s" must be a number above 0)");
    job.timeout = Seconds(timeout->get<double>());
  }
  return job;
}

}  // namespace

Entry parse_job(const Line& line, const std::optional<fs::path>& folder) {
  Entry entry{.report = {.id = std::to_string(line.number), .id_is_number = true, .line = line.number}};
  try {
    json object = parse_object(line);
    take_id(object, entry.report);
    entry.job = take_job(object, folder);
  } catch (const Error& error) {
    entry.report.error = Error(error.kind(), fmt::format("line {}: {}", line.number, error.what()));
  }
  return entry;
}

}  // namespace husk::batch
