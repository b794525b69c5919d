// Names are compared without case and separators. The lists below are separated by spaces.
#include "json/job_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::json {
namespace {

template <class Matches>
bool any_word(std::string_view list, const Matches& matches) {
  for (std::size_t end = 0; !list.empty(); list.remove_prefix(std::min(end + 1, list.size()))) {
    end = std::min(list.find(' '), list.size());
    if (matches(list.substr(0, end))) return true;
  }
  return false;
}

bool among(std::string_view name, std::string_view list) {
  return any_word(list, [&](std::string_view word) { return word == name; });
}

bool mentions(std::string_view name, std::string_view list) {
  return any_word(list, [&](std::string_view word) { return text::contains(name, word); });
}

std::string plain(std::string_view key) {
  std::string name = text::lower(key);
  std::erase_if(name, [](char byte) { return text::contains("_-. \t", {&byte, 1}); });
  return name;
}

bool misspells(std::string_view name, std::string_view word) {
  constexpr std::string_view words_in_their_own_right =
      "text best rest nest west latest end eng inv rev dev argc orgs tags tiles miles filed filer fines "
      "timedout node mode core cost codec all cell wall calls base bases cause causes except aspect";
  return !among(name, words_in_their_own_right) && text::within_edits(word.size() < 8 ? 1 : 2, name, word);
}

// Shapes of values.

bool is_container(const Value& value) {
  return value.is_array() || value.is_object();
}

bool is_empty(const Value& value) {
  return value.is("") || (value.is_array() && value.as<Array>()->empty()) ||
         (value.is_object() && value.as<Object>()->empty());
}

bool anything(const Value&) {
  return true;
}

bool is_list(const Value& value) {
  return value.is_array();
}

bool is_map(const Value& value) {
  return value.is_object();
}

bool is_scalar(const Value& value) {
  return value.is_string() || value.as<Number>() != nullptr;
}

bool is_data(const Value& value) {
  return is_scalar(value) || is_list(value);
}

/// Not a count or a flag, as in "tests": 12.
bool is_content(const Value& value) {
  return value.is_string() || is_container(value);
}

bool is_text(const Value& value) {
  return value.is_string();
}

bool is_comparison(const Value& value) {
  return value.is("lines") || value.is("tokens");
}

bool has_objects(const Value& value) {
  return is_list(value) && std::ranges::any_of(*value.as<Array>(), is_map);
}

bool has_variables(const Value& value) {
  return is_map(value) && std::ranges::any_of(*value.as<Object>(), [](const Member& member) {
           return std::ranges::none_of(member.key, [](char byte) { return byte >= 'a' && byte <= 'z'; });
         });
}

/// Python with a statement that asserts, or a list that holds some.
bool has_assertions(const Value& value) {
  if (const auto* items = value.as<Array>()) return std::ranges::any_of(*items, has_assertions);
  if (!value.is_string()) return false;
  return std::ranges::any_of(text::split(*value.as<std::string>(), "\n;:"), [](std::string_view line) {
    line = text::trim(line);
    return line.starts_with("assert ") || line.starts_with("assert(") || line.starts_with("self.assert") ||
           line.starts_with("def test") || line.starts_with("def check(");
  });
}

/// What a name such as "expected_output" or "stderr_expected" expects.
std::optional<std::string_view> expectation(std::string_view name) {
  std::optional<std::string_view> rest;
  any_word("expectation expected expect excepted wanted want desired correct assert should",
           [&](std::string_view word) {
             if (name.starts_with(word)) rest = name.substr(word.size());
             if (name.ends_with(word)) rest = name.substr(0, name.size() - word.size());
             return rest.has_value();
           });
  return rest;
}

using Shape = bool (*)(const Value&);

/// How else one of husk's keys is written.
struct Synonyms {
  std::string_view key;
  std::string_view names;  ///< These, and misspellings of the first and of the long ones, mean the key,
  Shape shape;             ///< if the value is like this.
  std::string_view vague_names{};  ///< The same for words that are also used for notes.
  Shape vague_shape = anything;
  bool is_check = false;  ///< Then the vague names count only in a job that has no check.
};

constexpr std::array synonyms{
    Synonyms{"cases", "cases case testcases tests iopairs", has_objects},
    Synonyms{"expect_stdout",
             "expectstdout expectedstdout expectedoutput expectoutput expectedout expectedresult "
             "expectedanswer stdoutexpected outputexpected testoutput testoutputs expout expoutput expstdout",
             anything,
             "expected expect expects expectation want wanted output outputs out stdout answer answers ans "
             "groundtruth gold golden goldoutput goldenoutput referenceoutput referenceanswer targetoutput "
             "sampleoutput exampleoutput solutionoutput",
             is_data, true},
    Synonyms{"test",
             "test tests testlist testcode testcodes testscode testcase testcases unittest unittests pytest "
             "testscript testprogram testsuite testsrc teststring asserts assertion assertions inputoutput "
             "publictests privatetests hiddentests generatedtests publictestcases privatetestcases",
             is_content,
             "testfile testpath evalscript verificationinfo iopairs grader verifier validator check checks",
             is_content, true},
    Synonyms{"stdin",
             "stdin input inputs inp standardinput stdinput stdindata stdintext inputdata inputtext inputstr "
             "inputstring testinput testinputs",
             is_data, "in"},
    Synonyms{"args", "args argv arguments cliargs cmdargs commandargs commandlinearguments sysargv", is_data,
             "params parameters", is_list},
    Synonyms{"env", "env envs environ envvars envvariables environmentvariables", is_container, "environment",
             has_variables},
    Synonyms{"files", "files inputfiles extrafiles additionalfiles datafiles", is_container,
             "attachments fixtures", is_map},
    Synonyms{"timeout_s",
             "timeouts timeout timeoutsec timeoutsecs timeoutseconds timeoutms timeoutmillis timelimit "
             "timelimits timelimitms timelimitsec timelimitseconds runtimeout maxtime maxseconds "
             "walltimelimit executiontimeout",
             is_scalar},
    Synonyms{"cpu_time_s", "cputimes cputimelimit cputimelimits cputimelimitms cpulimit cputimeout",
             is_scalar},
    Synonyms{"memory", "memory memorymb maxmemory", is_scalar},
    Synonyms{"tolerance", "tolerance tol atol rtol abstol reltol floattolerance", is_scalar},
    Synonyms{"compare", "compare comparison comparemode", is_comparison},
    Synonyms{"checker", "checker checkercode customchecker specialjudge outputvalidator", is_text},
    Synonyms{"fail_fast", "failfast stoponfailure stoponfirstfailure", anything},
    Synonyms{"collect_files", "collectfiles returnfiles fetchfiles", anything}};

/// Those of a case, besides "stdin", "args" and "expect_stdout".
constexpr std::array call_synonyms{
    Synonyms{"call", "call function fn func fnname funcname functionname method entrypoint", is_text},
    Synonyms{"arguments", "arguments argument kwargs params parameters input inputs", anything},
    Synonyms{"expect", "expect expected expects expectedoutput expectedresult expectedvalue expectedreturn",
             anything, "output outputs result returns answer want", anything, true}};

bool is_among_names(std::string_view name, std::string_view names) {
  return any_word(names, [&](std::string_view word) {
    return name == word || ((word.data() == names.data() || word.size() >= 12) && misspells(name, word));
  });
}

bool means(const Synonyms& own, std::string_view name, const Value& value, bool has_check) {
  if (name == plain(own.key)) return true;
  // Nothing is lost with an input that is empty.
  if (!own.is_check && is_empty(value)) return false;
  if (is_among_names(name, own.names)) return own.shape(value);
  if (own.key == "memory" && (name.starts_with("memorylimit") || name.starts_with("memlimit"))) return true;
  if (own.key == "test" && mentions(name, "test assert check") && has_assertions(value)) return true;
  if (const auto expected = own.key == "expect_stdout" ? expectation(name) : std::nullopt) {
    if (among(*expected, "stdout output outputs out print printed lines")) return !value.as<bool>();
    if (among(*expected, "answer result results value values text return"))
      return !has_check && !value.as<bool>();
  }
  return among(name, own.vague_names) && own.vague_shape(value) && !is_empty(value) &&
         !(own.is_check && has_check);
}

/// What to do about a key that asks for something which husk has no key for.
std::optional<std::string_view> remedy_for_unmade_check(std::string_view name, const Value& value) {
  constexpr std::string_view remedy = R"(remove it, or make the check in "test" or with "expect_stdout")";
  if (mentions(name, "stdout stderr output") && mentions(name, "contain regex match pattern include") &&
      is_content(value))
    return remedy;
  const std::string_view expected = name == "raises" ? name : expectation(name).value_or("");
  if (mentions(expected, "exit returncode retcode status") || among(expected, "rc code")) {
    // To pass, every job has to exit with 0.
    const bool zero = value.is("0") || (value.as<Number>() != nullptr && value.as<Number>()->spelling == "0");
    return zero ? std::nullopt : std::optional(remedy);
  }
  const bool asked = value.as<bool>() == nullptr || *value.as<bool>();
  if (asked && (mentions(expected, "stderr error exception raise signal file timeout fail regex contain") ||
                expected == "err"))
    return remedy;
  return std::nullopt;
}

std::string rename(std::string_view given, std::string_view own, std::string_view holder = "job") {
  return fmt::format(
      R"(husk doesn't read {}, and the {} has no "{}"; use that key, or another name for a note)",
      text::quote(given), holder, own);
}

bool is_key_of_job(std::string_view key) {
  return among(key, "id code script") || std::ranges::count(synonyms, key, &Synonyms::key) > 0;
}

/// The complaint about a member that isn't one of husk's, unless it is a note.
std::optional<std::string> complaint_about(const Member& member, const std::vector<const Synonyms*>& absent,
                                           bool has_check, std::string_view holder) {
  const std::string name = plain(member.key);
  if (const auto remedy = remedy_for_unmade_check(name, member.value))
    return fmt::format("{} asks for a check that husk doesn't make; {}", text::quote(member.key), *remedy);
  for (const Synonyms* own : absent) {
    if (means(*own, name, member.value, has_check)) return rename(member.key, own->key, holder);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> misnamed_key(const Value& job) {
  const bool has_cases = !job["cases"].is_null();
  const bool has_test = !job["test"].is_null();
  const bool has_check =
      has_cases || has_test || !job["expect_stdout"].is_null() || !job["checker"].is_null();
  std::vector<const Synonyms*> absent;
  for (const Synonyms& own : synonyms) {
    const bool replaced =
        has_cases ? among(own.key, "test stdin expect_stdout") : has_test && own.key == "cases";
    if (job[own.key].is_null() && !replaced) absent.push_back(&own);
  }
  for (const Member& member : *job.as<Object>()) {
    if (member.value.is_null() || is_key_of_job(member.key)) continue;
    if (member.key == "call") return R"("call" is a key of a case; write it as in "cases": [{"call": ...}])";
    if (auto complaint = complaint_about(member, absent, has_check, "job")) return complaint;
  }
  return std::nullopt;
}

std::optional<std::string> misnamed_case_key(const Value& one) {
  constexpr std::string_view stream_keys = "stdin args expect_stdout";
  for (const Member& member : *one.as<Object>()) {
    if (member.value.is_null() || among(member.key, stream_keys) ||
        among(member.key, "id call arguments expect"))
      continue;
    const bool is_call = !one["call"].is_null() || !one["arguments"].is_null() || !one["expect"].is_null();
    const bool has_check = one.find("expect") != nullptr || !one["expect_stdout"].is_null();
    const std::string name = plain(member.key);
    std::vector<const Synonyms*> absent;
    for (const Synonyms& own : call_synonyms) {
      if (is_call && one[own.key].is_null()) absent.push_back(&own);
    }
    for (const Synonyms& own : synonyms) {
      if (among(own.key, stream_keys)) {
        if (one[own.key].is_null()) absent.push_back(&own);
      } else if (member.key == "code" || means(own, name, member.value, has_check)) {
        return fmt::format(
            R"(husk doesn't read {} in a case; give the job "{}", or use another name for a note)",
            text::quote(member.key), member.key == "code" ? "code" : own.key);
      }
    }
    if (auto complaint = complaint_about(member, absent, has_check, "case")) return complaint;
  }
  return std::nullopt;
}

std::optional<std::string> misnamed_program(const Value& job) {
  for (const auto& [key, value] : *job.as<Object>()) {
    if (!value.is_string()) continue;
    const std::string name = plain(key);
    if (is_among_names(name, "code source sourcecode src program solution completion submission python"))
      return rename(key, "code");
    if (is_among_names(name, "script scriptpath path file filename filepath")) return rename(key, "script");
  }
  return std::nullopt;
}

}  // namespace husk::json
