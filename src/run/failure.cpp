#include "run/failure.hpp"

#include <fmt/format.h>

#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::run {
namespace {

Error error_for(std::string_view stage, const std::string& detail) {
  if (stage == "files") {
    return {ErrorKind::invalid_input,
            fmt::format("can't put the files in the sandbox ({}): raise {}", detail, term("tmp_size"))};
  }
  if (stage == "interpreter" && detail.empty()) {
    return {ErrorKind::sandbox_failed,
            fmt::format(
                "Python was killed before the script started: raise {}, which the files also count against",
                term("memory"))};
  }
  // The engine's own filter shows that the kernel has seccomp, so what refuses is between it and Python.
  if (stage == "interpreter" && (text::contains(detail, "prctl: Invalid argument") ||
                                 text::contains(detail, "seccomp: Function not implemented") ||
                                 text::contains(detail, "seccomp: Invalid argument"))) {
    return {
        ErrorKind::image_unusable,
        fmt::format(
            "the script wasn't run, since no seccomp filter can be set ({}). That happens where an image for "
            "another architecture is emulated, as amd64 is on Apple silicon: unset DOCKER_DEFAULT_PLATFORM, "
            "remove the image and its base, and make it anew with {}",
            detail, term("build_image()")),
        "image"};
  }
  if (stage == "interpreter") {
    return {ErrorKind::image_unusable,
            fmt::format("Python didn't start ({}): check the image and its architecture, {} and {}", detail,
                        term("env"), term("preload")),
            "image"};
  }
  return {ErrorKind::sandbox_failed,
          fmt::format("the supervisor failed ({}): check the engine and the image with {}", detail,
                      term("prove()"))};
}

}  // namespace

Failure::Failure(const wire::Fields& fields)
    : Error(error_for(fields.text("stage"), text::excerpt(fields.text("detail")))) {
  if (fields.text("stage") == "interpreter") python_said = text::excerpt(fields.text("detail"));
}

}  // namespace husk::run
