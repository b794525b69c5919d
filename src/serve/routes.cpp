#include "serve/routes.hpp"

#include <algorithm>

#include "text/strings.hpp"

namespace husk::serve {
namespace {

/// A % that starts no escape stands for itself.
std::string percent_decoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    const auto byte = text[0] == '%' && text.size() > 2
                          ? text::to_integer<unsigned char>(text.substr(1, 2), 16)
                          : std::nullopt;
    decoded += byte ? static_cast<char>(*byte) : text[0];
    text.remove_prefix(byte ? 3 : 1);
  }
  return decoded;
}

bool fits(std::string_view pattern, std::string_view path, Match& parts) {
  for (std::size_t hole = 0; (hole = pattern.find('{')) != std::string_view::npos;) {
    if (!path.starts_with(pattern.substr(0, hole)) || path.size() == hole) return false;
    path.remove_prefix(hole);
    pattern.remove_prefix(hole);
    if (pattern == "{name}") {
      parts.name = percent_decoded(path);
      return true;
    }
    parts.id = path.substr(0, path.find('/'));
    path.remove_prefix(parts.id.size());
    pattern.remove_prefix(pattern.find('}') + 1);
  }
  return path == pattern;
}

}  // namespace

Match match(const http::Head& head) {
  std::string_view path = std::string_view(head.target).substr(0, head.target.find('?'));
  if (path.starts_with("http://")) path.remove_prefix(std::min(path.find('/', 7), path.size()));
  Match found;
  for (const Route& route : routes) {
    Match parts{&route};
    if (!fits(route.path, path, parts)) continue;
    if (route.method == head.method || (route.method == "GET" && head.method == "HEAD")) return parts;
    found.allowed += (found.allowed.empty() ? "" : ", ") + std::string(route.method);
  }
  return found;
}

}  // namespace husk::serve
