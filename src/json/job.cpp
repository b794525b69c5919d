#include "json/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "json/syntax.hpp"
#include "text/base64.hpp"
#include "text/printable.hpp"

namespace husk::json {
namespace {

using Texts = std::map<std::string, std::string>;

template <class... Args>
void require(bool holds, fmt::format_string<Args...> message, Args&&... args) {
  if (!holds) throw Error(ErrorKind::invalid_input, fmt::format(message, std::forward<Args>(args)...));
}

/// A table's empty cell can be exported as NaN, but so can a result that went wrong.
void refuse_nan(const Value& value, std::string_view key) {
  if (const auto* number = value.as<Number>()) {
    require(number->is_finite(), R"("{}" is {}; give it a value, or null to leave it out)", key,
            number->spelling);
  }
}

std::string text_of(Value value, std::string_view key) {
  refuse_nan(value, key);
  // The integer -0 is 0, to Python and in stored digests.
  if (const auto* number = value.as<Number>()) return number->spelling == "-0" ? "0" : number->spelling;
  require(value.is_string(), R"("{}" has a JSON {} where a string belongs)", key, value.type_name());
  return std::move(*value.as<std::string>());
}

/// Half a surrogate pair stays three bytes that aren't UTF-8, so Python refuses the source as it would the
/// str.
std::optional<std::string> take_source(Value& object, std::string_view key) {
  if (object[key].is_null()) return std::nullopt;
  return text_of(object.take(key), key);
}

Texts map_of(Value value, std::string_view key) {
  if (value.is_null()) return {};
  refuse_nan(value, key);
  require(value.is_object(), R"("{}" must be an object that maps names to strings)", key);
  std::map<std::string, Value> last;
  for (Member& member : *value.as<Object>()) last[to_data(std::move(member.key))] = std::move(member.value);
  Texts texts;
  for (auto& [name, content] : last) texts[name] = to_data(text_of(std::move(content), key));
  return texts;
}

void add_listed_file(Value file, Texts& files) {
  require(
      file.is_object(),
      R"("files" must be an object that maps names to strings, or a list in which each file has to be an )"
      R"(object, such as {{"name": "in.txt", "content": "text"}})");
  for (const auto& [key, value] : *file.as<Object>()) {
    require(key == "name" || key == "content" || key == "encoding",
            "{} is unknown: a file has only name, content and encoding, and none can be taken from the host",
            text::quote(key));
  }
  const auto name = take_data(file, "name");
  auto content = take_data(file, "content");
  require(name && content, "a file's '{}' is missing: give it as a string", name ? "content" : "name");
  if (const std::string encoding = take_data(file, "encoding").value_or("utf-8"); encoding != "utf-8") {
    require(encoding == "base64", "the encoding {} is neither utf-8 nor base64", text::quote(encoding));
    content = text::from_base64(*content);
    require(content.has_value(), "the content of {} isn't base64", text::quote(*name));
  }
  require(files.emplace(*name, std::move(*content)).second, "two files are named {}: give each its own name",
          text::quote(*name));
}

Texts files_of(Value value) {
  if (!value.is_array()) return map_of(std::move(value), "files");
  Texts files;
  for (Value& file : *value.as<Array>()) add_listed_file(std::move(file), files);
  return files;
}

View as_data(const std::string& bytes) {
  return {bytes, View::As::data};
}

View as_source(const std::string& source, std::string_view key) {
  const View view{source, View::As::parsed};
  require(text::is_utf8(source) || parse(to_text(view)).is(source),
          R"("{}" isn't UTF-8, so JSON can't carry it; save it as UTF-8)", key);
  return view;
}

Object as_data(const Texts& texts) {
  Object object;
  // A key is written as a parsed string is.
  for (const auto& [name, content] : texts)
    object.push_back({*parse(to_text(as_data(name))).as<std::string>(), as_data(content)});
  return object;
}

}  // namespace

std::optional<std::string> take_data(Value& object, std::string_view key) {
  auto text = take_source(object, key);
  return text ? std::optional(to_data(std::move(*text))) : std::nullopt;
}

std::optional<std::string> read_id(const Value& object) {
  const Value& id = object["id"];
  if (id.is_null()) return std::nullopt;
  const auto* number = id.as<Number>();
  require(number != nullptr || id.is_string(), R"("id" must be a string or a number)");
  // 1.50 and 1.5 are one id, also in stored digests.
  const auto fraction = number != nullptr && !number->is_integer() ? to_double(*number) : std::nullopt;
  return fraction && std::abs(*fraction) < 0x1p53 ? shortest(*fraction).spelling : text_of(id, "id");
}

BatchJob read_job(Value object) {
  require(object.is_object(), "a job is a JSON object, and this is a JSON {}", object.type_name());
  require(object["script"].is_null(), R"("script" names a file on the host; give the program as "code")");
  require(!object["code"].is_null(), R"("code" is missing: give the program as a string)");
  BatchJob job{.id = read_id(object),
               .code = *take_source(object, "code"),
               .input = take_data(object, "stdin"),
               .env = map_of(object.take("env"), "env"),
               .files = files_of(object.take("files")),
               .test = take_source(object, "test"),
               .expect_stdout = take_data(object, "expect_stdout")};
  if (Value args = object.take("args"); !args.is_null()) {
    refuse_nan(args, "args");
    require(args.is_array(), R"("args" must be an array of strings)");
    for (Value& arg : *args.as<Array>()) job.args.push_back(to_data(text_of(std::move(arg), "args")));
  }
  if (const Value& timeout = object["timeout_s"]; !timeout.is_null()) {
    refuse_nan(timeout, "timeout_s");
    const auto seconds = timeout.as<Number>() != nullptr ? to_double(*timeout.as<Number>()) : std::nullopt;
    require(seconds > 0, R"("timeout_s" must be a number above 0)");
    job.timeout = Seconds(*seconds);
  }
  return job;
}

Object job_object(const BatchJob& job) {
  require(!job.script, "a job with a script can't be sent as JSON; read the file into its code");
  Object object;
  if (job.id) object.push_back({"id", View{*job.id, View::As::parsed}});
  object.push_back({"code", as_source(job.code, "code")});
  if (job.input) object.push_back({"stdin", as_data(*job.input)});
  if (!job.args.empty())
    object.push_back({"args", array_of(job.args, [](const std::string& arg) { return as_data(arg); })});
  if (!job.env.empty()) object.push_back({"env", as_data(job.env)});
  if (!job.files.empty()) object.push_back({"files", as_data(job.files)});
  if (job.timeout) {
    require(std::isfinite(job.timeout->count()), "the job's timeout isn't a finite number");
    object.push_back({"timeout_s", shortest(job.timeout->count())});
  }
  if (job.test) object.push_back({"test", as_source(*job.test, "test")});
  if (job.expect_stdout) object.push_back({"expect_stdout", as_data(*job.expect_stdout)});
  return object;
}

}  // namespace husk::json
