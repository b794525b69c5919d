// The images that scripts run in. Building one is the only part of husk that can use a network.
#pragma once

#include <husk/cancel.hpp>
#include <husk/engine.hpp>
#include <husk/units.hpp>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace husk {

/// The registry image that a build starts from unless it names another source.
inline constexpr std::string_view default_base = "python:3.13-slim";

struct ImageOptions {
  std::string name{default_image};
  Engine engine = Engine::docker;
  /// The OCI runtime of the containers that do the building. Empty for the engine's default.
  std::string runtime{};

  /// The image to start from, which is pulled if the engine lacks it. Empty for default_base, or,
  /// where there are packages or fonts to add and it exists, for default_image.
  std::string base{};
  /// Start from a copy of this machine's Python instead, with no registry. Linux only.
  bool from_host = false;
  /// The interpreter that from_host copies. Empty for the `python3` on PATH.
  std::filesystem::path python{};

  /// Packages to install, such as "pandas>=2". Only names, extras, versions, markers and hashes are taken, or
  /// a project's folder, such as ".[test]", for its dependencies. The first pip that a `python3` on PATH has
  /// downloads them, with the user's settings. One with no wheel is built in a container with no network.
  std::vector<std::string> pip{};
  /// Files that declare more: a requirements file, pyproject.toml, uv.lock, pylock.toml, or a script with a
  /// PEP 723 header.
  std::vector<std::filesystem::path> requirements{};
  /// The extras and dependency groups to take from the projects and locks among `requirements`.
  std::vector<std::string> extras{};
  std::vector<std::string> groups{};
  /// The folder that those files' includes may not leave, and that "." means in them. Empty for each file's
  /// own.
  std::filesystem::path project{};
  /// Whether those files may name an index. pip then contacts it, and the files choose what gets installed.
  bool allow_index = false;
  /// A folder to take the wheels and source archives from, with no network.
  std::filesystem::path wheels{};
  /// How long a package's own code may take to build its wheel.
  Seconds build_timeout = std::chrono::minutes(15);

  /// Font files, or folders of them, which matplotlib falls back on for glyphs that its own fonts lack.
  std::vector<std::filesystem::path> fonts{};

  /// Build even if the image was made from the same inputs.
  bool rebuild = false;
  /// Whether an image that has the name, or gets it during the build, is replaced. Otherwise that is the
  /// result.
  bool replace = true;

  /// Gets printable lines such as "installing: 3 of 12, numpy", on the calling thread. The step is before the
  /// colon.
  std::function<void(std::string_view)> on_progress{};
  /// Gets the lines that a user should always see, such as that the network is about to be used. Where it
  /// isn't set, they go to on_progress.
  std::function<void(std::string_view)> on_notice{};
  /// A cancelled build cleans up, and throws sandbox_failed.
  CancelToken cancel{};
};

struct Package {
  std::string name{};
  std::string version{};
  bool operator==(const Package&) const = default;
};

/// An image that husk built.
struct Image {
  std::string name{};
  std::string id{};
  std::string source{};             ///< "host", or the name of the base.
  std::string python_version{};     ///< Such as "3.13.1".
  std::vector<Package> packages{};  ///< All that are installed, sorted by name.
  Size size{};
};

struct BuiltImage {
  Image image{};
  bool unchanged = false;  ///< The image was there already, made from the same inputs.
};

/// Builds an image, and gives it its name only once it is whole, so a failed build changes nothing and
/// several builds of one name can run at once. Throws Error.
BuiltImage build_image(const ImageOptions& options = {});

/// Whether the engine has an image of this name, whoever built it. Never pulls.
bool image_exists(std::string_view name, Engine engine = Engine::docker);

/// Empty if there is no such image, or husk didn't build it.
std::optional<Image> find_image(std::string_view name, Engine engine = Engine::docker);

/// What a script's PEP 723 header asks for and an image lacks.
struct Unmet {
  std::vector<std::string> requirements{};  ///< Such as "rich>=13" and "Python >=3.12".
  std::string base{};                       ///< Where Python is among them, a base that has the right one.
};

/// Extras aren't compared. Throws invalid_input for a broken header, and image_unusable if husk didn't build
/// the image or no `python3` on PATH has pip. For a script with no header, it does nothing.
Unmet unmet_by(std::string_view image, std::string_view script, Engine engine = Engine::docker);

/// The images that husk built, sorted by name.
std::vector<Image> list_images(Engine engine = Engine::docker);

/// Throws image_unusable if there is no such image or it is in use, and invalid_input if husk didn't build
/// it.
void remove_image(std::string_view name, Engine engine = Engine::docker);

}  // namespace husk
#pragma GCC visibility pop
