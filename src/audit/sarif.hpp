// The pieces of SARIF 2.1.0 that both reports have, as JSON text.
#pragma once

#include <husk/audit/scan.hpp>

#include <map>

namespace husk::audit::sarif {

/// A message object. The words stay text.
std::string message(std::string_view words);

/// The "physicalLocation" member of a location.
std::string place(const Location& at);

struct Rule {
  std::string id;
  std::string_view level, severity, cwe, title, help;
};

/// Gives the "partialFingerprints" member of each result, which outlasts a change of line numbers.
class Fingerprints {
 public:
  std::string next(const Location& at, const std::string& context);

 private:
  std::map<std::pair<std::string, std::uint64_t>, int> repeats_;
};

std::string log(const std::vector<Rule>& rules, const std::vector<std::string>& results,
                const std::vector<SkippedSource>& skipped);

}  // namespace husk::audit::sarif
