// One call of the tool, and what comes of it.
#pragma once

#include <husk/judge.hpp>
#include <husk/session.hpp>

namespace husk::mcp {

struct Arguments {
  BatchJob job{};         ///< Only its code, stdin and files, so that a call can choose no limit.
  std::string session{};  ///< Empty for a call that stands alone.
};

/// A file in the operator's folder.
struct Saved {
  std::string name{};  ///< Beneath that folder.
  std::filesystem::path path{};
  Size size{};
};

struct Ran {
  CellResult result{};
  bool in_session = false;
  std::vector<OutputFile> pictures{};  ///< What a cell displayed, in order, as if they were files.
  std::vector<Saved> saved{};
  std::vector<std::string> notes{};
};

/// Runs a call, on a thread of its own. Throws Error.
using Call = std::function<Ran(const CancelToken&)>;

}  // namespace husk::mcp
