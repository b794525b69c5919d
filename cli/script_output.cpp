#include "script_output.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "console.hpp"

namespace husk::cli {
namespace {

bool colours_wanted() {
  const char* const refusal = std::getenv("NO_COLOR");  // NOLINT(concurrency-mt-unsafe): husk sets none
  return refusal == nullptr || *refusal == '\0';
}

}  // namespace

ScriptOutput::ScriptOutput(int fd) : fd_(fd), terminal_(isatty(fd) != 0), filter_(colours_wanted()) {}

void ScriptOutput::write(std::string_view bytes) {
  constexpr std::size_t kept = 4096;
  tail_ += bytes;
  tail_.erase(0, tail_.size() - std::min(kept, tail_.size()));
  terminal_ ? print(filter_.feed(bytes), fd_) : print(bytes, fd_);
}

void ScriptOutput::finish() {
  print(filter_.finish(), fd_);
}

bool ScriptOutput::leaves_line_open(bool goes_to_stderr) const {
  return (terminal_ || goes_to_stderr) && !tail_.empty() && tail_.back() != '\n';
}

}  // namespace husk::cli
