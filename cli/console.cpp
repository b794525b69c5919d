#include "console.hpp"

#include <unistd.h>

#include "process/descriptor.hpp"
#include "text/printable.hpp"

namespace husk::cli {

void say(std::string_view message) {
  process::write_all(STDERR_FILENO, "husk: " + text::printable(message) + "\n");
}

}  // namespace husk::cli
