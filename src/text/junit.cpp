#include "text/junit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "text/printable.hpp"

namespace husk::text {
namespace {

/// XML 1.0 can't hold most controls, U+FFFE or U+FFFF even as references, so those are spelled out.
std::string escape(std::string_view bytes) {
  std::string xml;
  while (!bytes.empty()) {
    const std::string_view character = bytes.substr(0, std::max<std::size_t>(character_length(bytes), 1));
    if (character.size() == 1 && std::string_view("<>&\"\n\t").find(character) != std::string_view::npos) {
      xml += fmt::format("&#{};", static_cast<int>(character[0]));
    } else if (character == "\xef\xbf\xbe" || character == "\xef\xbf\xbf") {
      xml += "\xef\xbf\xbd";
    } else {
      xml += printable(character);
    }
    bytes.remove_prefix(character.size());
  }
  return xml;
}

}  // namespace

std::string junit_head(std::string_view suite, std::size_t tests, std::size_t failures, std::size_t errors) {
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "<testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\">\n",
      escape(suite), tests, failures, errors);
}

std::string junit_case(std::string_view suite, const JunitCase& test) {
  std::string xml = fmt::format(R"(<testcase classname="{}" name="{}" time="{:.3f}">)", escape(suite),
                                escape(test.name), test.seconds);
  if (test.status != JunitCase::Status::passed) {
    xml += fmt::format(R"(<{0} message="{1}">{2}</{0}>)",
                       test.status == JunitCase::Status::failure ? "failure" : "error", escape(test.message),
                       escape(test.details));
  }
  return xml + "</testcase>\n";
}

}  // namespace husk::text
