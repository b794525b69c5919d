// The parts of the JSON reports that more than one writer has.
#pragma once

#include <husk/audit/scan.hpp>

#include "json/value.hpp"

namespace husk::audit {

inline json::Object location_object(const Location& at) {
  return {{"path", at.path}, {"line", at.line}, {"code", at.code}};
}

inline json::Object skipped_object(const SkippedSource& file) {
  return {{"path", file.path}, {"reason", file.reason}, {"could_matter", file.could_matter}};
}

}  // namespace husk::audit
