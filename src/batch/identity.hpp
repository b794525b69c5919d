// Tells jobs apart.
#pragma once

#include "batch/file.hpp"
#include "batch/source.hpp"

namespace husk::batch {

/// Fills in the report's digest, or its error if the script can't be read. Results files hold digests, so a
/// job has to keep its digest in every later version: a new field counts only where it is set.
void add_digest(Entry& entry);

using Settings = std::map<std::string, std::string>;

/// For JobResult::settings. Results files hold these too, so a value has to keep its spelling.
Settings settings_of(const BatchOptions& options);

/// The ids met so far, as a hash table in a temporary file, so that memory doesn't grow with their number.
class SeenIds {
 public:
  explicit SeenIds(std::size_t most) : slots_(2 * most + 1) {}

  /// The line that had this id before, if one did.
  std::optional<std::size_t> add(std::string_view id, std::size_t line);

 private:
  std::uint64_t slots_;
  File table_ = File::temporary();
};

}  // namespace husk::batch
