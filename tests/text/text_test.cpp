#include <husk/result.hpp>
#include <nlohmann/json.hpp>

#include <sstream>

#include "support/errors.hpp"
#include "text/printable.hpp"
#include "text/terminal.hpp"

namespace husk::test {
namespace {

using namespace std::chrono_literals;

nlohmann::json as_json(const Result& result) {
  std::ostringstream stream;
  write_json(stream, result);
  return nlohmann::json::parse(stream.str());
}

TEST_CASE("sizes are binary and need a unit") {
  CHECK(parse_size("512m") == MiB(512));
  CHECK(parse_size("1G") == GiB(1));
  CHECK(parse_size("1GiB") == GiB(1));
  CHECK(parse_size("1.5 kb") == Size(1536));
  for (const char* bad : {"512", "", "m", "-1m", "1e3m", "1x", "1.2.3m", "99999999999999t"}) {
    CHECK_THAT(refusal(ErrorKind::invalid_input, [&] { parse_size(bad); }), contains("isn't a size"));
  }
  CHECK(to_string(MiB(1536)) == "1.5 GiB");
}

TEST_CASE("a duration is in seconds unless it says otherwise") {
  CHECK(parse_duration("2.5") == 2500ms);
  CHECK(parse_duration("500ms") == 500ms);
  CHECK(parse_duration("2m") == 120s);
  for (const char* bad : {"", "nan", "-1", "1,5", "soon"}) {
    CHECK_THAT(refusal(ErrorKind::invalid_input, [&] { parse_duration(bad); }), contains("isn't a duration"));
  }
}

TEST_CASE("a message shows controls and broken UTF-8 as escapes") {
  CHECK(text::printable("é\x1b\n\xc2\x9b\xff\xed\xa0\x80") == R"(é\x1b\x0a\xc2\x9b\xff\xed\xa0\x80)");
}

TEST_CASE("a terminal gets text and colours however the output is cut") {
  const std::string output =
      "é\x1b[1;31mred\x1b[2K\r\n\x1b]52;c;eA==\a\x1b[2A\x1b[6n\xc2\x9b\x1b[>4;2m\xe2\x82";
  const std::size_t size = GENERATE(1U, 2U, 5U, 100U);
  text::TerminalFilter filter;
  std::string shown;
  for (std::size_t at = 0; at < output.size(); at += size) shown += filter.feed(output.substr(at, size));
  shown += filter.finish();
  CHECK(shown ==
        "é\x1b[1;31mred\r\n"
        R"(\x1b]52;c;eA==\x07\x1b[2A\x1b[6n\xc2\x9b\x1b[>4;2m\xe2\x82)"
        "\x1b[0m");
}

TEST_CASE("JSON has null for the unknown and base64 for what is not UTF-8") {
  const auto json = as_json({.outcome = Outcome::timed_out, .out = "a\xff\"b", .err = "é"});
  CHECK(json["outcome"] == "timed_out");
  CHECK(json["timed_out"] == true);
  for (const char* key : {"exit_code", "signal", "cpu_s", "peak_memory_bytes"}) CHECK(json.at(key).is_null());
  CHECK(json["stdout"] == "a\xef\xbf\xbd\"b");
  CHECK(json["stdout_base64"] == "Yf8iYg==");
  CHECK(json["stderr"] == "é");
  CHECK(!json.contains("stderr_base64"));
}

TEST_CASE("JSON keeps long output whole") {
  std::string output = "x";
  while (output.size() < 300'000) output += "€😀";
  CHECK((as_json({.out = output})["stdout"] == output));
}

}  // namespace
}  // namespace husk::test
