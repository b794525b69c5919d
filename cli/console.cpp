#include "console.hpp"

#include <unistd.h>

#include <cerrno>
#include <iostream>

#include "process/descriptor.hpp"
#include "text/printable.hpp"

namespace husk::cli {
namespace {

[[noreturn]] void fail_to_write() {
  if (errno == EPIPE) throw ClosedPipe();
  throw Error(ErrorKind::invalid_input, "can't write the output: " + process::last_error());
}

}  // namespace

void say(std::string_view message) {
  process::write_all(STDERR_FILENO, "husk: " + text::printable(message) + "\n");
}

void print(std::string_view bytes, int fd) {
  if (!process::write_all(fd, bytes)) fail_to_write();
}

void flush_stdout() {
  if (!std::cout.flush()) fail_to_write();
}

}  // namespace husk::cli
