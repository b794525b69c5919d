#pragma once

#include <husk/session.hpp>

namespace husk::text {

/// The pictures among a cell's displays as files, in order. One that the cell also saved has that file's
/// name. Any other is called figure-N, passing over the names of the cell's files.
std::vector<OutputFile> figures_of(const CellResult& cell);

}  // namespace husk::text
