// Builds a wheel from a source archive. Its code runs only in a container that has no network, and all that
// comes back from there is hostile.
#pragma once

#include <variant>

#include "image/declared.hpp"

namespace husk::image {

struct Source {
  std::string name{};  ///< Canonical.
  std::string version{};
  std::filesystem::path archive{};

  /// For a message.
  [[nodiscard]] std::string title() const;
};

/// A package whose own build failed.
struct Unbuilt {
  std::string title{};
  Lines lacks{};       ///< Such as "a C compiler", where its output tells.
  std::string said{};  ///< The end of that output.
};

using Built = std::variant<std::filesystem::path, Unbuilt>;

/// Writes the wheel into `folder`. `fetch` gives the wheels for build requirements. Throws image_unusable for
/// a build that breaks a limit or a rule.
Built build_wheel(Builder& builder, const std::string& image, const Source& source,
                  const std::filesystem::path& folder, const std::function<Paths(const Lines&)>& fetch);

/// A message with each cause and the ways on.
std::string explain(std::vector<Unbuilt> unbuilt);

}  // namespace husk::image
