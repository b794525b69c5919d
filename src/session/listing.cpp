#include "session/listing.hpp"

#include "text/strings.hpp"
#include "wire/frame.hpp"

namespace husk::session {
namespace {

std::uint64_t take_number(std::string_view& entry) {
  const std::size_t end = entry.find(' ');
  const auto number = text::to_integer<std::uint64_t>(entry.substr(0, end));
  if (!number || end == std::string_view::npos) wire::reject("a list of files that makes no sense");
  entry.remove_prefix(end + 1);
  return *number;
}

}  // namespace

Listing Listing::parse(std::string_view bytes) {
  Listing listing;
  for (std::string_view entry : text::split(bytes, {"\0", 1})) {
    const char kind = entry[0];
    if (entry.size() < 2 || !text::contains("fdloDU!", {&kind, 1})) wire::reject("an unknown kind of file");
    entry.remove_prefix(2);
    const std::uint64_t size = take_number(entry);
    const std::uint64_t stamp = take_number(entry);
    if (kind == '!') {
      listing.cut_off = true;
    } else {
      listing.entries.emplace(entry, Listed{static_cast<Listed::Kind>(kind), size, stamp});
    }
  }
  return listing;
}

}  // namespace husk::session
