// Tells jobs apart.
#pragma once

#include <unordered_map>

#include "batch/source.hpp"

namespace husk::batch {

/// Fills in the report's digest, or its error if the script can't be read. Results files hold digests, so a
/// job has to keep its digest in every later version: a new field counts only where it is set.
void add_digest(Entry& entry);

using Settings = std::map<std::string, std::string>;

/// For JobResult::settings. Results files hold these too, so a value has to keep its spelling.
Settings settings_of(const BatchOptions& options);

/// The ids met so far. A hash stands for each, so that it takes 40 bytes however long it is.
class SeenIds {
 public:
  /// The line that had this id before, if one did.
  std::optional<std::size_t> add(std::string_view id, std::size_t line);

 private:
  std::unordered_map<std::uint64_t, std::size_t> lines_;
};

}  // namespace husk::batch
