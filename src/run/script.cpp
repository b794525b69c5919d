#include "run/script.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <fmt/format.h>
#include <husk/error.hpp>

#include <algorithm>
#include <array>
#include <cerrno>

#include "process/descriptor.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::run {
namespace {

using namespace std::string_view_literals;

[[noreturn]] void refuse(std::string_view what, std::string_view why, std::string_view subject = {}) {
  throw Error(ErrorKind::invalid_input, fmt::format("can't run {}: {}", what, why), subject);
}

/// A notebook is also a Python expression, which would run no cell and exit with 0.
bool is_notebook(std::string_view code) {
  const std::size_t start = code.find_first_not_of(" \t\r\n\xef\xbb\xbf");
  if (start == std::string_view::npos || code[start] != '{' || code[code.find_last_not_of(" \t\r\n")] != '}')
    return false;
  return (text::contains(code, R"("cells")") || text::contains(code, R"("worksheets")")) &&
         (text::contains(code, R"("nbformat")") || text::contains(code, R"("cell_type")"));
}

[[noreturn]] void refuse_notebook(std::string_view what) {
  refuse(what,
         "it is a Jupyter notebook; give `husk run` a file that is named *.ipynb, or make a script of it "
         "with `jupyter nbconvert --to script`");
}

void check(std::string_view code, std::string_view what, std::string_view subject) {
  if (is_notebook(code)) refuse_notebook(what);
  if (code.size() > max_source_size.bytes) {
    refuse(what, fmt::format("it is over the limit of {} for source; pass data with {}",
                             to_string(max_source_size), term("files")));
  }
  const std::size_t nul = code.find('\0');
  if (code.starts_with("\xff\xfe\0\0"sv) || code.starts_with("\0\0\xfe\xff"sv)) {
    refuse(what, "it is saved as UTF-32, which Python can't read; save it as UTF-8", subject);
  }
  if (code.starts_with("\xff\xfe") || code.starts_with("\xfe\xff") ||
      (nul < 2 && code.find('\0', nul + 1) == nul + 2)) {
    refuse(what, "it is saved as UTF-16, which Python can't read; save it as UTF-8", subject);
  }
  if (nul != std::string_view::npos) {
    refuse(what,
           fmt::format("line {} has a NUL byte, which Python source can't hold; remove it, or write \\0",
                       std::ranges::count(code.substr(0, nul), '\n') + 1),
           subject);
  }
}

}  // namespace

std::string read_source(int fd, std::string_view what) {
  std::string code;
  std::array<char, 65536> buffer{};
  while (code.size() <= max_source_size.bytes) {
    const ssize_t count = read(fd, buffer.data(), buffer.size());
    if (count == 0) break;
    if (count < 0 && errno != EINTR)
      refuse(what, process::last_error() + "; name a Python file that you can read");
    if (count > 0) code.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return code;
}

void check_source(const Job& job) {
  if (text::lower(job.name).ends_with(".ipynb")) refuse_notebook(text::quote(job.name));
  check(job.code, job.name == Job().name ? "the code" : text::quote(job.name), "code");
  if (job.test) check(*job.test, "the test", "test");
}

}  // namespace husk::run

husk::Job husk::Job::from_file(const std::filesystem::path& script) {
  const std::string what = text::quote(script.string());
  const process::Descriptor file(open(script.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!file) run::refuse(what, process::last_error() + "; name a Python file that you can read");
  return {.code = run::read_source(file.get(), what), .name = script.filename().string()};
}
