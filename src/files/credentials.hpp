#pragma once

#include <filesystem>

namespace husk::files {

/// Whether the file or folder is a well-known credential, by the end of its path or by how it begins.
bool is_credential(const std::filesystem::path& path);

/// Whether it is a folder such as .ssh, which is a credential as a whole.
bool is_credential_store(const std::filesystem::path& path);

}  // namespace husk::files
