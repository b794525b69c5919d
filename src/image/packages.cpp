#include "image/packages.hpp"

#include <fmt/format.h>
#include <husk/error.hpp>

#include <algorithm>

#include "image/requirements.hpp"
#include "process/path.hpp"
#include "text/printable.hpp"

namespace husk::image {

namespace fs = std::filesystem;

namespace {

std::string python_with_pip(const Builder& builder) {
  for (const fs::path& python : process::programs_named("python3")) {
    try {
      if (builder.run_on_host(python, {}, {.modules = {"find_pip"}}).one("pip") == "found") return python;
    } catch (const Error& error) {
      // Another kind is a cancelled build. These are a Python that is too old or broken.
      if (error.kind() != ErrorKind::image_unusable && error.kind() != ErrorKind::invalid_input) throw;
    }
  }
  throw Error(
      ErrorKind::image_unusable,
      "can't get the packages: no `python3` on PATH is a CPython 3.9 or newer with pip or ensurepip. Install "
      "pip, as with `apt install python3-pip` or `uv pip install pip`");
}

}  // namespace

std::vector<std::string> requirements_of(const ImageOptions& options) {
  std::vector<std::string> requirements;
  requirements.reserve(options.pip.size());
  for (const std::string& text : options.pip) {
    requirements.push_back(parse_requirement(text, term("pip") + " " + text::quote(text)));
  }
  for (const fs::path& file : options.requirements) {
    std::ranges::move(read_requirements(file), std::back_inserter(requirements));
  }
  return requirements;
}

std::vector<fs::path> wheels_in(const fs::path& folder) {
  std::vector<fs::path> wheels;
  try {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (entry.path().extension() == ".whl" && entry.is_regular_file())
        wheels.push_back(fs::absolute(entry));
    }
  } catch (const fs::filesystem_error& error) {
    throw Error(ErrorKind::invalid_input, fmt::format("can't read the folder of wheels {}: {}",
                                                      text::quote(folder.string()), error.code().message()));
  }
  std::ranges::sort(wheels);
  return wheels;
}

std::vector<fs::path> fetch_wheels(Builder& builder, const std::string& image,
                                   const std::vector<std::string>& requirements) {
  const Answer target =
      builder.examine(image, {.modules = {"target"}, .failure = "can't use the base's Python"});
  const fs::path& offline = builder.options().wheels;
  const std::string python = python_with_pip(builder);
  if (offline.empty()) builder.notice("downloading wheels over the network, with your pip settings");
  std::string lines;
  for (const std::string& requirement : requirements) lines += requirement + "\n";
  const fs::path wheels = builder.folder() / "wheels";
  builder.run_on_host(python, {},
                      {.modules = {"find_pip", "download"},
                       .args = {target.one("target"), wheels, offline},
                       .input = process::input_of(std::move(lines)),
                       .failure = "can't get the packages"});
  return wheels_in(wheels);
}

std::function<std::string()> wheel_stream(std::vector<fs::path> wheels) {
  return [wheels = std::move(wheels), next = std::size_t{0},
          content = std::function<std::string()>()]() mutable -> std::string {
    if (std::string piece = content ? content() : ""; !piece.empty()) return piece;
    if (next >= wheels.size()) return next++ == wheels.size() ? "\n" : "";
    const fs::path& wheel = wheels[next++];
    content = input_from(wheel);
    return fmt::format("{} {}\n", fs::file_size(wheel), text::printable(wheel.filename().string()));
  };
}

}  // namespace husk::image
