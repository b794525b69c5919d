#include "json/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "json/job_keys.hpp"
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

std::vector<std::string> take_args(Value& object) {
  Value args = object.take("args");
  if (args.is_null()) return {};
  refuse_nan(args, "args");
  require(args.is_array(), R"("args" must be an array of strings)");
  std::vector<std::string> words;
  for (Value& arg : *args.as<Array>()) words.push_back(to_data(text_of(std::move(arg), "args")));
  return words;
}

std::optional<Compare> compare_of(const Value& value) {
  if (value.is_null()) return std::nullopt;
  require(value.is("lines") || value.is("tokens"), R"("compare" must be "lines" or "tokens")");
  return value.is("lines") ? Compare::lines : Compare::tokens;
}

Case read_case(Value object) {
  require(object.is_object(), R"(it is a JSON {}; write it as in {{"stdin": "7", "expect_stdout": "49"}})",
          object.type_name());
  if (const auto complaint = misnamed_case_key(object)) throw Error(ErrorKind::invalid_input, *complaint);
  Case one{.id = read_id(object),
           .input = take_data(object, "stdin"),
           .args = take_args(object),
           .expect_stdout = take_data(object, "expect_stdout"),
           .call = take_source(object, "call"),
           .id_is_number = object["id"].as<Number>() != nullptr};
  if (!object["arguments"].is_null()) one.arguments = to_text(object["arguments"], Style::exact);
  // For a call, null stands for None.
  if (const Value* expect = object.find("expect"); expect != nullptr && (one.call || !expect->is_null()))
    one.expect = to_text(*expect, Style::exact);
  return one;
}

std::vector<Case> cases_of(Value value) {
  if (value.is_null()) return {};
  require(value.is_array(), R"("cases" must be an array of objects, and is a JSON {})", value.type_name());
  require(!value.as<Array>()->empty(), R"("cases" is empty, so any program would pass; give at least one)");
  std::vector<Case> cases;
  for (Value& item : *value.as<Array>()) {
    try {
      cases.push_back(read_case(std::move(item)));
    } catch (const Error& error) {
      throw error.after(fmt::format("case {}: ", cases.size() + 1));
    }
  }
  return cases;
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

/// What a job and a case both have.
template <class Run>
void add_streams(Object& object, const Run& run) {
  if (run.input) object.push_back({"stdin", as_data(*run.input)});
  if (!run.args.empty())
    object.push_back({"args", array_of(run.args, [](const std::string& arg) { return as_data(arg); })});
  if (run.expect_stdout) object.push_back({"expect_stdout", as_data(*run.expect_stdout)});
}

void add_number(Object& object, const std::string& key, double number) {
  require(std::isfinite(number), R"(the job's "{}" isn't a finite number)", key);
  object.push_back({key, shortest(number)});
}

/// A number's spelling is written as it is, and so can be any JSON.
Number verbatim(const std::string& json) {
  return {to_text(parse(json), Style::exact)};
}

Object case_object(const Case& one) {
  Object object;
  if (one.id) object.push_back({"id", id_value(*one.id, one.id_is_number)});
  add_streams(object, one);
  if (one.call) object.push_back({"call", as_source(*one.call, "call")});
  if (one.arguments) object.push_back({"arguments", verbatim(*one.arguments)});
  if (one.expect) object.push_back({"expect", verbatim(*one.expect)});
  return object;
}

}  // namespace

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

Texts files_of(Value value) {
  if (!value.is_array()) return map_of(std::move(value), "files");
  Texts files;
  for (Value& file : *value.as<Array>()) add_listed_file(std::move(file), files);
  return files;
}

std::optional<double> number_of(const Value& object, std::string_view key) {
  refuse_nan(object[key], key);
  const auto* number = object[key].as<Number>();
  return number != nullptr ? to_double(*number) : std::nullopt;
}

std::optional<Seconds> seconds_of(const Value& object, std::string_view key) {
  if (object[key].is_null()) return std::nullopt;
  const auto count = number_of(object, key);
  require(count > 0, R"("{}" must be a number above 0)", key);
  return Seconds(*count);
}

bool flag_of(const Value& object, std::string_view key) {
  const auto* flag = object[key].as<bool>();
  require(flag != nullptr || object[key].is_null(), R"("{}" must be true or false)", key);
  return flag != nullptr && *flag;
}

std::optional<Size> take_size(Value& object, std::string_view key) {
  const auto size = take_data(object, key);
  try {
    return size ? std::optional(parse_size(*size)) : std::nullopt;
  } catch (const Error& error) {
    throw error.after(fmt::format(R"("{}": )", key));
  }
}

std::string size_text(Size size) {
  return fmt::format("{}b", size.bytes);
}

Value id_value(const std::string& id, bool is_number) {
  return is_number ? Value(Number{id}) : Value(View{id, View::As::parsed});
}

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
  job.args = take_args(object);
  job.timeout = seconds_of(object, "timeout_s");
  job.cases = cases_of(object.take("cases"));
  job.compare = compare_of(object["compare"]);
  job.tolerance = number_of(object, "tolerance");
  require(object["tolerance"].is_null() || job.tolerance >= 0, R"("tolerance" must be a number, 0 or above)");
  require(object["checker"].is_null() || object["checker"].is_string(),
          R"("checker" must be Python, as a string)");
  job.checker = take_source(object, "checker");
  job.fail_fast = flag_of(object, "fail_fast");
  job.cpu_time = seconds_of(object, "cpu_time_s");
  job.memory = take_size(object, "memory");
  job.collect_files = flag_of(object, "collect_files");
  job.id_is_number = object["id"].as<Number>() != nullptr;
  return job;
}

Object job_object(const BatchJob& job) {
  require(!job.script, "a job with a script can't be sent as JSON; read the file into its code");
  Object object;
  if (job.id) object.push_back({"id", id_value(*job.id, job.id_is_number)});
  object.push_back({"code", as_source(job.code, "code")});
  add_streams(object, job);
  if (!job.env.empty()) object.push_back({"env", as_data(job.env)});
  if (!job.files.empty()) object.push_back({"files", as_data(job.files)});
  if (job.timeout) add_number(object, "timeout_s", job.timeout->count());
  if (job.test) object.push_back({"test", as_source(*job.test, "test")});
  if (!job.cases.empty()) object.push_back({"cases", array_of(job.cases, case_object)});
  if (job.compare) object.push_back({"compare", job.compare == Compare::tokens ? "tokens" : "lines"});
  if (job.tolerance) add_number(object, "tolerance", *job.tolerance);
  if (job.checker) object.push_back({"checker", as_source(*job.checker, "checker")});
  if (job.fail_fast) object.push_back({"fail_fast", true});
  if (job.cpu_time) add_number(object, "cpu_time_s", job.cpu_time->count());
  if (job.memory) object.push_back({"memory", size_text(*job.memory)});
  if (job.collect_files) object.push_back({"collect_files", true});
  return object;
}

}  // namespace husk::json
