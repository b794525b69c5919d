// The lists of files that supervisor/live_files.py sends. Their names are the cells'.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace husk::session {

struct Listed {
  enum class Kind : char {
    file = 'f',
    folder = 'd',
    link = 'l',
    other = 'o',
    too_deep = 'D',    ///< A folder that wasn't entered,
    unreadable = 'U',  ///< and another.
  };
  Kind kind = Kind::other;
  std::uint64_t size = 0;
  std::uint64_t stamp = 0;  ///< Differs once the file has changed.

  bool operator==(const Listed&) const = default;
};

struct Listing {
  /// Rejects what isn't a listing.
  static Listing parse(std::string_view bytes);

  std::map<std::string, Listed, std::less<>> entries;  ///< By path.
  bool cut_off = false;
};

}  // namespace husk::session
