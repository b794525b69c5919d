#pragma once

#include <husk/session.hpp>

#include "json/result.hpp"

namespace husk::json {

/// A result's object with a cell's own members. It points into `cell`.
Object cell_object(const CellResult& cell, FileContents contents = FileContents::left_out);

}  // namespace husk::json
