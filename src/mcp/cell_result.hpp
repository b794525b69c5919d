#pragma once

#include <husk/session.hpp>

namespace husk::mcp {

/// Cuts a cell's value, exception and displays down to what a model can use: `room` for each of the three.
/// The pictures are left out, since they follow as images.
void shorten_cell(CellResult& cell, Size room, std::vector<std::string>& notes);

}  // namespace husk::mcp
