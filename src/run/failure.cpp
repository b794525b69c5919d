#include "run/failure.hpp"

#include <fmt/format.h>

#include "text/printable.hpp"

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
