#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace husk::serve::http {

using Fields = std::vector<std::pair<std::string, std::string>>;

/// What comes before the body of a request or a response.
struct Head {
  std::string method{};
  std::string target{};
  int status = 0;
  Fields fields{};  ///< With names in lower case.
  std::optional<std::uint64_t> length{};
  bool keep_alive = false;
  bool knows_chunks = true;  ///< False for HTTP/1.0.

  /// Empty if there is none.
  [[nodiscard]] std::string_view field(std::string_view name) const {
    for (const auto& [key, value] : fields) {
      if (key == name) return value;
    }
    return {};
  }
};

struct Response {
  int status = 200;
  std::string body{};
  std::string type = "application/json";
  Fields fields{};
};

/// A request is turned away, with this status and for this reason.
struct Refusal : std::runtime_error {
  Refusal(int its_status, const std::string& why) : std::runtime_error(why), status(its_status) {}
  int status;
};

}  // namespace husk::serve::http
