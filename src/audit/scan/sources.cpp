#include "audit/scan/sources.hpp"

#include <fnmatch.h>

#include <fmt/format.h>

#include <fstream>

#include "audit/paths.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::audit {
namespace {

namespace fs = std::filesystem;

bool is_python(const fs::path& path) {
  return among<std::string_view>(text::lower(path.extension().string()), {".py", ".pyw", ".wsgi"});
}

/// A command or a CGI script, which only its first line shows to be Python.
bool is_python_script(const fs::path& path) {
  std::error_code ignored;
  if (!among<std::string_view>(path.extension().string(), {"", ".cgi", ".fcgi"}) ||
      !fs::is_regular_file(path, ignored)) {
    return false;
  }
  std::string head(128, '\0');
  std::ifstream(path, std::ios::binary).read(head.data(), static_cast<std::streamsize>(head.size()));
  const std::string_view line = std::string_view(head).substr(0, head.find('\n'));
  return line.starts_with("#!") && (text::contains(line, "python") || text::contains(line, "uv run"));
}

/// A version-control folder or a virtual environment.
bool is_foreign(const fs::path& folder) {
  const auto reason = reason_to_leave_out(folder, folder.parent_path());
  return reason && reason != SkipReason::secrets;
}

class Walk {
 public:
  Walk(Sources& sources, const ScanOptions& options, const OnRead& on_read)
      : sources_(sources), options_(options), on_read_(on_read) {}

  void read(const fs::path& path) {
    if (!seen_.insert(path.string()).second) return;
    std::error_code error;
    if (!fs::is_regular_file(path, error)) return skip(path, "it isn't a regular file: name one that is");
    const std::uintmax_t size = fs::file_size(path, error);
    if (!error && size > max_scanned_file_size.bytes) {
      return skip(path, fmt::format("it is over the limit of {}: split it, or --exclude it",
                                    to_string(max_scanned_file_size)));
    }
    std::string bytes(error ? 0 : size, '\0');
    std::ifstream file(path, std::ios::binary);
    if (error || !file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()))) {
      return skip(path, "it can't be read: check its permissions");
    }
    sources_.files.push_back({.path = path.string(), .shown = shown(path), .bytes = std::move(bytes)});
    on_read_(sources_.files.back());
  }

  void enter(const fs::path& top) {
    std::vector<fs::path> waiting{top};
    while (!waiting.empty() && !options_.sandbox.cancel.cancelled()) {
      const fs::path folder = std::move(waiting.back());
      waiting.pop_back();
      if (!seen_.insert(folder.string()).second) continue;
      std::error_code error;
      for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator();
           at.increment(error)) {
        std::error_code ignored;
        if (is_excluded(at->path())) continue;
        if (at->is_symlink(ignored)) {
          note_link(at->path(), top);
        } else if (at->is_directory(ignored)) {
          if (!is_foreign(at->path())) waiting.push_back(at->path());
        } else if (is_python(at->path()) || is_python_script(at->path())) {
          read_found(at->path(), top);
        }
      }
      if (error) skip(folder, fmt::format("it can't be listed ({}): check its permissions", error.message()));
    }
  }

 private:
  [[nodiscard]] std::string shown(const fs::path& path) const {
    return path.lexically_relative(sources_.root).string();
  }

  /// A report quotes the lines that it is about, and those that don't parse.
  void read_found(const fs::path& path, const fs::path& top) {
    const auto reason = reason_to_leave_out(path, top);
    if (!reason) return read(path);
    skip(path, fmt::format("it is among the files that are left out ({}): name it by itself to scan it",
                           to_string(*reason)));
  }

  void skip(const fs::path& path, std::string reason) {
    sources_.skipped.push_back({shown(path), std::move(reason)});
  }

  [[nodiscard]] bool is_excluded(const fs::path& path) const {
    return std::ranges::any_of(options_.exclude, [&](std::string pattern) {
      if (pattern.starts_with("./")) pattern.erase(0, 2);
      if (pattern.ends_with('/')) pattern.pop_back();
      return fnmatch(pattern.c_str(), shown(path).c_str(), 0) == 0 ||
             fnmatch(pattern.c_str(), path.filename().c_str(), 0) == 0;
    });
  }

  /// No link leads the walk anywhere new: one in a hostile checkout could put the user's files in the report.
  void note_link(const fs::path& link, const fs::path& top) {
    std::error_code error;
    const fs::path target = fs::canonical(link, error);
    if (error) {
      if (is_python(link)) skip(link, "it is a link that leads nowhere or in a circle: mend or remove it");
    } else if (!is_within(target, top)) {
      if (is_python(link) || (fs::is_directory(target, error) && !is_foreign(target))) {
        skip(link, "it is a link out of the scanned folder: name its target to scan that");
      }
    } else if (is_python(link) && !is_python(target)) {
      read_found(target, top);
    }
  }

  Sources& sources_;
  const ScanOptions& options_;
  const OnRead& on_read_;
  std::set<std::string> seen_;
};

}  // namespace

std::string_view head_of(std::string_view text, std::size_t most) {
  while (most > 0 && most < text.size() && (static_cast<unsigned char>(text[most]) & 0xc0U) == 0x80U) --most;
  return text.substr(0, most);
}

Sources read_sources(const std::vector<fs::path>& paths, const ScanOptions& options, const OnRead& on_read) {
  if (paths.empty()) throw Error(ErrorKind::invalid_input, "there is nothing to scan: name a file or folder");
  Sources sources;
  std::vector<fs::path> found;
  for (const fs::path& path : paths) {
    std::error_code error;
    const fs::path& real = found.emplace_back(fs::canonical(path, error));
    if (error) {
      throw Error(ErrorKind::invalid_input, fmt::format("can't scan {}: {}; name a Python file or a folder",
                                                        text::quote(path.string()), error.message()));
    }
    const fs::path folder = fs::is_directory(real, error) ? real : real.parent_path();
    sources.folders.push_back(folder.string());
    if (sources.root.empty()) sources.root = folder;
    while (!is_within(folder, sources.root)) sources.root = sources.root.parent_path();
  }
  Walk walk(sources, options, on_read);
  for (std::size_t index = 0; index < found.size(); ++index) {
    if (found[index] == sources.folders[index]) {
      walk.enter(found[index]);
    } else {
      walk.read(found[index]);
    }
  }
  std::ranges::sort(sources.files, {}, &Source::shown);
  return sources;
}

}  // namespace husk::audit
