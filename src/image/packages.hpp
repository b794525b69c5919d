// The host's half of installing packages: they are fetched here as data, and unpacked or built in containers.
#pragma once

#include "image/declared.hpp"

namespace husk::image {

/// The wheels and source archives in a folder, sorted. Throws invalid_input if it can't be read.
Paths packages_in(const std::filesystem::path& folder);

/// Has the host's pip resolve what is declared for the Python in `image`, and returns a wheel of each
/// package.
Paths fetch_wheels(Builder& builder, const std::string& image, const Declared& declared);

/// The same for the Python that `target` describes, as target.py does.
Paths fetch_wheels(Builder& builder, const std::string& image, const Declared& declared,
                   const json::Value& target);

}  // namespace husk::image
