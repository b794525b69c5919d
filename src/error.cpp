#include <husk/error.hpp>

namespace husk {

std::string_view to_string(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::invalid_input: return "invalid_input";
    case ErrorKind::engine_unavailable: return "engine_unavailable";
    case ErrorKind::image_unusable: return "image_unusable";
    case ErrorKind::guard_missing: return "guard_missing";
    case ErrorKind::cleanup_failed: return "cleanup_failed";
    case ErrorKind::sandbox_failed: break;
  }
  return "sandbox_failed";
}

}  // namespace husk
