#pragma once

#include <husk/units.hpp>

#include <memory>

#include "serve/http/message.hpp"

namespace husk::serve::http {

inline constexpr Size max_head = KiB(16);

/// Reads one message, with Boost.Beast.
class Parser {
 public:
  static std::unique_ptr<Parser> for_request();
  static std::unique_ptr<Parser> for_response();
  virtual ~Parser() = default;

  /// Removes from the front of `input` what it can use, and stops at the end of the head. False if it needs
  /// more. Throws Refusal.
  virtual bool take(std::string& input) = 0;

  [[nodiscard]] virtual bool has_head() const = 0;
  [[nodiscard]] virtual bool done() const = 0;

  Head head;
  std::string body;  ///< Grows as it comes, and may be emptied on the way.
};

/// Such as "Not Found".
std::string_view phrase_for(int status);

}  // namespace husk::serve::http
