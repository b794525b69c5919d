#include "process/path.hpp"

#include <unistd.h>

#include <cstdlib>

#include "text/strings.hpp"

namespace husk::process {

std::vector<std::filesystem::path> programs_named(std::string_view name) {
  const char* const path = std::getenv("PATH");  // NOLINT(concurrency-mt-unsafe): husk sets no variable
  std::vector<std::filesystem::path> programs;
  for (const std::filesystem::path folder : text::split(path != nullptr ? path : "", ":")) {
    if (folder.is_absolute() && access((folder / name).c_str(), X_OK) == 0) programs.push_back(folder / name);
  }
  return programs;
}

}  // namespace husk::process
