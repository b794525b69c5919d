#pragma once

#include <functional>
#include <string>

namespace husk::guest {

/// The modules that bootstrap.py loads: a digest of the rest, then each one's name and source, all separated
/// by NUL.
std::string bundle(const std::function<void(std::string& source)>& edit = {});

}  // namespace husk::guest
