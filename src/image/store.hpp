// The engine's images, and the labels in which husk keeps what it knows of its own.
#pragma once

#include <husk/image.hpp>

#include <map>

#include "process/run.hpp"

namespace husk::image {

/// Stored images outlive the husk that built them, so a label never changes its meaning.
namespace label {
inline constexpr const char* format = "husk.format";      ///< The version of the image's layout.
inline constexpr const char* source = "husk.source";      ///< "host", or the base's name.
inline constexpr const char* origin = "husk.origin";      ///< A digest of what the build started from.
inline constexpr const char* inputs = "husk.inputs";      ///< A digest of all that went into the build.
inline constexpr const char* python = "husk.python";      ///< Python's version.
inline constexpr const char* packages = "husk.packages";  ///< NAME==VERSION,NAME==VERSION,…
/// The bytes of its files. The containerd image store gives only their compressed size.
inline constexpr const char* size = "husk.size";
}  // namespace label

using Settings = std::map<std::string, std::string>;

/// Any image that the engine has.
struct Stored {
  std::string id{};
  std::vector<std::string> names{};
  Size size{};
  Settings env{};
  Settings labels{};

  /// Empty if it has no such label.
  [[nodiscard]] std::string label(const std::string& key) const;
  [[nodiscard]] bool built_by_husk() const { return labels.contains(label::format); }
  [[nodiscard]] Image describe(std::string_view name) const;
};

std::optional<Stored> inspect(Engine engine, std::string_view name);

/// Unless the client succeeded, throws engine_unavailable if that is the cause, and else image_unusable with
/// `failure`, the client's complaint and `remedy`.
void require(Engine engine, const process::Finished& finished, std::string_view failure,
             std::string_view remedy = {});

/// Removes an image that has no name, unless a container uses it.
void discard_if_unnamed(Engine engine, const std::string& id);

}  // namespace husk::image
