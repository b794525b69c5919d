// The host's half of installing packages: wheels are fetched here as data, and unpacked in a container.
#pragma once

#include "image/builder.hpp"

namespace husk::image {

/// ImageOptions::pip and the lines of ImageOptions::requirements, checked. Throws invalid_input.
std::vector<std::string> requirements_of(const ImageOptions& options);

/// The wheels in a folder, sorted. Throws invalid_input if it can't be read.
std::vector<std::filesystem::path> wheels_in(const std::filesystem::path& folder);

/// Has the host's pip resolve the requirements for the Python in `image`, and returns the wheels.
std::vector<std::filesystem::path> fetch_wheels(Builder& builder, const std::string& image,
                                                const std::vector<std::string>& requirements);

/// A Program::input that gives each file as a line "SIZE NAME" and its bytes, and then an empty line.
std::function<std::string()> wheel_stream(std::vector<std::filesystem::path> wheels);

}  // namespace husk::image
