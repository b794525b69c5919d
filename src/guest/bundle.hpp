#pragma once

#include <functional>
#include <string>

namespace husk::guest {

/// The modules that bootstrap.py loads: a digest of the rest, then each one's name and source, all separated
/// by NUL.
std::string bundle(const std::function<void(std::string& source)>& edit = {});

/// The source of supervisor.constants: the values that the guest shares with the host.
std::string constants();

}  // namespace husk::guest
