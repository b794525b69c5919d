#include <husk/files.hpp>

#include "files/credentials.hpp"
#include "files/names.hpp"

namespace husk {

std::optional<SkipReason> reason_to_leave_out(const std::filesystem::path& path,
                                              const std::filesystem::path& folder) {
  std::filesystem::path step = absolute(folder).lexically_normal();
  for (const std::filesystem::path& part : absolute(path).lexically_normal().lexically_relative(step)) {
    if (part == "." || part.empty()) continue;
    step /= part;
    if (files::is_version_control(part.string())) return SkipReason::version_control;
    std::error_code absent;
    if (exists(step / "pyvenv.cfg", absent) || exists(step / "conda-meta", absent))
      return SkipReason::environment;
    if (files::is_credential(step)) return SkipReason::secrets;
  }
  return std::nullopt;
}

}  // namespace husk
