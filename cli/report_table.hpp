#pragma once

#include <husk/report.hpp>

namespace husk::cli {

/// The report, for people to read on stderr.
std::string report_table(const Report& report);

}  // namespace husk::cli
