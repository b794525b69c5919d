#pragma once

#include <string>
#include <string_view>

namespace husk::serve {

/// A token without the BOM and white space that an editor or a shell puts around it. Throws invalid_input,
/// which names `source` and never quotes the token.
std::string clean_token(std::string_view text, std::string_view source);

/// Whether an Authorization header has the token, as Bearer or as Basic's password. The time that this takes
/// depends on the header alone.
bool carries_token(std::string_view authorization, std::string_view token);

/// 128 bits from the system's generator, in hex. Whoever has a session's id may use the session.
std::string new_id();

}  // namespace husk::serve
