#include "serve/secrets.hpp"

#include <sys/random.h>
#include <unistd.h>

#include <fmt/format.h>
#include <husk/error.hpp>

#include <algorithm>
#include <array>

#include "process/descriptor.hpp"
#include "text/base64.hpp"
#include "text/strings.hpp"

namespace husk::serve {

std::string clean_token(std::string_view text, std::string_view source) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  text = text::trim(text);
  const auto visible = [](char byte) { return byte > ' ' && byte <= '~'; };
  if (!text.empty() && text.size() <= 1024 && std::ranges::all_of(text, visible)) return std::string(text);
  throw Error(ErrorKind::invalid_input,
              fmt::format("{} {}: a token is one word of up to 1,024 ASCII characters, such as `openssl rand "
                          "-hex 32` prints",
                          source,
                          text.empty()                      ? "is empty"
                          : text::contains(text, {"\0", 1}) ? "is saved as UTF-16, or isn't text"
                                                            : "holds more than a token"));
}

bool carries_token(std::string_view authorization, std::string_view token) {
  const std::size_t space = std::min(authorization.find(' '), authorization.size());
  const std::string scheme = text::lower(authorization.substr(0, space));
  std::string given(text::trim(authorization.substr(space)));
  if (scheme == "basic") {
    given = text::from_base64(given).value_or("");
    if (!text::contains(given, ":")) return false;
    given.erase(0, given.find(':') + 1);
  } else if (scheme != "bearer") {
    return false;
  }
  // Volatile, so that the compiler can't end the loop at the first difference.
  volatile std::size_t difference = given.size() ^ token.size();
  for (std::size_t at = 0; at < given.size(); ++at)
    difference = difference | static_cast<unsigned char>(given[at] ^ token[at % token.size()]);
  return difference == 0;
}

std::string new_id() {
  std::array<std::uint64_t, 2> bits{};
  if (getentropy(bits.data(), sizeof bits) != 0)
    throw Error(ErrorKind::sandbox_failed, "the system gave no random bytes: " + process::last_error());
  return fmt::format("{:016x}{:016x}", bits[0], bits[1]);
}

}  // namespace husk::serve
