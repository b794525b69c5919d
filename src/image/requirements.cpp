#include "image/requirements.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <husk/error.hpp>
#include <husk/units.hpp>

#include <algorithm>
#include <array>

#include "process/descriptor.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::image {
namespace {

constexpr Size file_limit = MiB(8);

/// Whether it holds only ASCII letters, digits and `others`.
bool made_of(std::string_view word, std::string_view others) {
  return std::ranges::all_of(word, [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           text::contains(others, {&c, 1});
  });
}

bool is_name(std::string_view word) {
  return !word.empty() && made_of(word, "._-") && made_of(word.substr(0, 1), "") &&
         made_of(word.substr(word.size() - 1), "");
}

/// pip takes such a word for a file in its working directory.
bool names_archive(std::string_view word) {
  constexpr std::array endings{".whl", ".zip", ".tar",    ".tar.gz", ".tgz",    ".tar.bz2",
                               ".tbz", ".txz", ".tar.xz", ".tlz",    ".tar.lz", ".tar.lzma"};
  const std::string lowered = text::lower(word);
  return std::ranges::any_of(endings, [&](const char* ending) { return lowered.ends_with(ending); });
}

/// Each method returns its part of a requirement, rewritten.
class Parser {
 public:
  explicit Parser(std::string_view where) : where_(where) {}

  [[nodiscard]] std::string requirement(std::string_view line) const {
    // As in pip, options begin at the first word that starts with a dash, even between quotes.
    const std::size_t dash = line.starts_with('-') ? 0 : std::min(line.find(" -"), line.size());
    const std::string options = hashes(line.substr(dash));
    line = line.substr(0, dash);
    const std::size_t semicolon = std::min(line.find(';'), line.size());
    const std::string wanted = package(text::trim(line.substr(0, semicolon)));
    return wanted + (semicolon < line.size() ? marker(text::trim(line.substr(semicolon + 1))) : "") + options;
  }

 private:
  // The text isn't shown: a URL can hold a password, and the file can be a link to anything.
  [[noreturn]] void refuse(std::string_view what) const {
    throw Error(
        ErrorKind::invalid_input,
        fmt::format("{} has {}: husk takes only names, extras, versions, markers and hashes, as in "
                    "pandas[excel]>=2.1. Set an index in pip's own settings, and give local wheels with "
                    "{}",
                    where_, what, term("wheels")));
  }

  [[nodiscard]] std::string package(std::string_view text) const {
    if (text::contains(text, "@") || text::contains(text, "://")) refuse("a URL");
    if (text.starts_with('.') || text.find_first_of("/\\") != std::string_view::npos) refuse("a path");
    const std::string_view name = text.substr(0, text.find_first_of(" [(<>=!~"));
    if (names_archive(name)) refuse("a path");
    if (!is_name(name)) refuse("no valid package name");
    text = text::trim(text.substr(name.size()));
    std::string rewritten(name);
    if (text.starts_with('[')) {
      const std::size_t end = text.find(']');
      if (end == std::string_view::npos) refuse("an unclosed list of extras");
      rewritten += extras(text.substr(1, end - 1));
      text = text::trim(text.substr(end + 1));
    }
    if (text.starts_with('(') && text.ends_with(')')) text = text::trim(text.substr(1, text.size() - 2));
    return rewritten + versions(text);
  }

  [[nodiscard]] std::string extras(std::string_view list) const {
    std::string rewritten;
    for (const std::string_view extra : text::split(text::trim(list), ",")) {
      if (!is_name(text::trim(extra))) refuse("an invalid extra");
      rewritten += fmt::format("{}{}", rewritten.empty() ? '[' : ',', text::trim(extra));
    }
    return rewritten.empty() ? "" : rewritten + "]";
  }

  [[nodiscard]] std::string versions(std::string_view list) const {
    constexpr std::array<std::string_view, 8> comparisons{"===", "==", "~=", "!=", "<=", ">=", "<", ">"};
    std::string rewritten;
    for (const std::string_view piece : text::split(list, ",")) {
      const std::string_view clause = text::trim(piece);
      const std::string_view comparison = clause.substr(0, clause.find_first_not_of("=~!<>"));
      const std::string_view version = text::trim(clause.substr(comparison.size()));
      if (std::ranges::count(comparisons, comparison) == 0 || version.empty() ||
          !made_of(version, "._-*+!")) {
        refuse("an invalid version");
      }
      if (names_archive(version)) refuse("a path");
      rewritten += fmt::format("{}{}{}", rewritten.empty() ? "" : ",", comparison, version);
    }
    return rewritten;
  }

  /// pip checks the grammar. This keeps out what it would act on first, such as ${VARIABLE}.
  [[nodiscard]] std::string marker(std::string_view text) const {
    if (text.empty() || !made_of(text, " ._-*+!<>=~(),'\"")) refuse("an invalid marker");
    return fmt::format(" ; {}", text);
  }

  [[nodiscard]] std::string hashes(std::string_view options) const {
    const auto words = text::split(options, " =");
    std::string rewritten;
    for (std::size_t i = 0; i < words.size(); i += 2) {
      if (words[i] != "--hash") refuse("an option");
      const std::string hash = i + 1 < words.size() ? text::lower(words[i + 1]) : "";
      const bool known =
          hash.starts_with("sha256:") || hash.starts_with("sha384:") || hash.starts_with("sha512:");
      if (!known || hash.size() == 7 || hash.find_first_not_of("0123456789abcdef", 7) != std::string::npos) {
        refuse("an invalid hash");
      }
      rewritten += " --hash=" + hash;
    }
    return rewritten;
  }

  std::string_view where_;
};

/// Only a comment can rightly hold anything but ASCII, so UTF-16's other characters all become '?'.
std::string decode(std::string_view bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF")) return std::string(bytes.substr(3));
  const bool little_endian = bytes.starts_with("\xFF\xFE");
  if (!little_endian && !bytes.starts_with("\xFE\xFF")) return std::string(bytes);
  std::string narrow;
  for (std::size_t i = 2; i + 1 < bytes.size(); i += 2) {
    narrow += bytes[little_endian ? i + 1 : i] == 0 ? bytes[little_endian ? i : i + 1] : '?';
  }
  return narrow;
}

std::string_view take_line(std::string_view& rest) {
  const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
  rest.remove_prefix(line.size());
  if (!rest.empty()) rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
  return line;
}

std::string_view without_comment(std::string_view line) {
  return line.starts_with('#') ? "" : line.substr(0, std::min(line.find(" #"), line.find("\t#")));
}

}  // namespace

std::string parse_requirement(std::string_view text, std::string_view where) {
  std::string line(text::trim(text));
  std::ranges::replace(line, '\t', ' ');
  return Parser(where).requirement(line);
}

std::vector<std::string> parse_requirements(std::string_view content, std::string_view file_name) {
  const std::string decoded = decode(content);
  std::vector<std::string> requirements;
  std::size_t lines_read = 0;
  for (std::string_view rest = decoded; !rest.empty();) {
    const std::size_t first_line = lines_read + 1;
    std::string joined;
    for (bool continued = true; continued; ++lines_read) {
      const std::string_view line = without_comment(take_line(rest));
      continued = line.ends_with('\\');
      joined += line.substr(0, line.size() - (continued ? 1 : 0));
    }
    if (text::trim(joined).empty()) continue;
    requirements.push_back(
        parse_requirement(joined, fmt::format("line {} of {}", first_line, text::quote(file_name))));
  }
  return requirements;
}

std::vector<std::string> read_requirements(const std::filesystem::path& file) {
  const auto unreadable = [&](const std::string& why) {
    return Error(ErrorKind::invalid_input,
                 fmt::format("can't read the requirements in {}: {}", text::quote(file.string()), why));
  };
  const process::Descriptor descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!descriptor) throw unreadable(process::last_error());
  std::string content;
  std::array<char, 16384> piece{};
  while (const ssize_t count = read(descriptor.get(), piece.data(), piece.size())) {
    if (count < 0) throw unreadable(process::last_error());
    content.append(piece.data(), static_cast<std::size_t>(count));
    if (content.size() > file_limit.bytes) throw unreadable("it is larger than " + to_string(file_limit));
  }
  return parse_requirements(content, file.string());
}

}  // namespace husk::image
