// Refuses a job whose verdict would mean nothing. The messages have the names of a job's JSON.
#include <fmt/format.h>

#include <cmath>

#include "json/syntax.hpp"
#include "judge/verdict.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::judge {
namespace {

void require(bool holds, std::string_view message) {
  if (!holds) throw Error(ErrorKind::invalid_input, std::string(message));
}

json::Value parsed(const std::string& text, std::string_view key) {
  try {
    return json::parse(text);
  } catch (const Error& error) {
    throw error.after(fmt::format(R"("{}" can't be read: )", key));
  }
}

void check_case(const Case& one, bool has_checker) {
  require(!one.id_is_number || (one.id && parsed(*one.id, "id").as<json::Number>() != nullptr),
          "its id isn't a number, though id_is_number is set");
  if (!one.call) {
    require(!one.arguments && !one.expect,
            R"("arguments" and "expect" need "call", the function's name; a program that is run on an input )"
            R"(has "args" and "expect_stdout")");
    require(
        one.expect_stdout || has_checker,
        R"(it has nothing to check; give it "expect_stdout", or "call" and "expect", or the job a "checker")");
    return;
  }
  require(!one.input && one.args.empty() && !one.expect_stdout,
          R"(a "call" has "arguments" and "expect", and no "stdin", "args" or "expect_stdout")");
  require(one.expect || has_checker,
          R"(it has nothing to check; give it "expect", which is null for None, or the job a "checker")");
  Job{.call = one.call}.check();
  if (one.expect) parsed(*one.expect, "expect");
  const json::Value arguments = parsed(one.arguments.value_or("[]"), "arguments");
  require(arguments.is_array() || arguments.is_object(),
          R"("arguments" must be an array, such as [5] for one argument, or an object of keyword arguments)");
}

void check_cases(const BatchJob& job) {
  require(job.cases.size() <= max_cases,
          fmt::format("it has {} cases, over the limit of {}; divide them among several jobs",
                      job.cases.size(), max_cases));
  require(!job.input && !job.expect_stdout,
          R"(a job with "cases" has no "stdin" or "expect_stdout" of its own; give them in each case)");
  require(!job.test, R"(a job has either "cases" or a "test"; make two jobs of it)");
  require(!job.collect_files, R"(a job with "cases" can't return files; make a job of the case that has to)");
  std::set<std::string> ids;
  for (const Case& one : job.cases) {
    const std::string id = id_of(one, ids.size());
    try {
      require(ids.insert(id).second, "an earlier case has this id too; give each its own");
      check_case(one, job.checker.has_value());
    } catch (const Error& error) {
      throw Error(error.kind(), fmt::format("case {}: {}", text::quote(id), error.unworded()), "cases");
    }
  }
}

}  // namespace
}  // namespace husk::judge

void husk::BatchJob::check() const {
  using judge::require;
  require(!tolerance || (std::isfinite(*tolerance) && *tolerance >= 0),
          R"("tolerance" must be a finite number, 0 or above)");
  require(!tolerance || compare != Compare::lines,
          R"("tolerance" compares tokens, and "compare" is "lines"; remove one of them)");
  require(!checker || !text::trim(*checker).empty(),
          R"("checker" is empty, and so would accept anything; give it Python, or leave it out)");
  if (!cases.empty()) judge::check_cases(*this);
  require(!test || !text::trim(*test).empty() || expect_stdout || checker,
          R"("test" is blank, and so would pass any program; give it assertions, or leave it out)");
  require(!memory || memory->bytes > 0, R"("memory" is 0; give a size, such as "128m")");
}
