// The pieces of SARIF 2.1.0 that both reports have.
#pragma once

#include <husk/audit/scan.hpp>

#include "json/value.hpp"

namespace husk::audit::sarif {

/// A message object. The words stay text.
json::Object message(std::string_view words);

/// The "physicalLocation" member of a location.
json::Member place(const Location& at);

/// The "locations" member of a result.
json::Member locations(const Location& at);

struct Rule {
  std::string id;
  std::string_view level, severity, cwe, title, help;
};

/// The "partialFingerprints" member of a result.
json::Member fingerprints(const Location& at);

std::string log(const std::vector<Rule>& rules, json::Array results,
                const std::vector<SkippedSource>& skipped);

}  // namespace husk::audit::sarif
