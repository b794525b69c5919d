#include <husk/version.hpp>

namespace husk {

std::string_view version() {
  return HUSK_VERSION;
}

}  // namespace husk
