#include "image/requirements.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <husk/error.hpp>

#include <algorithm>
#include <array>

#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::image {
namespace {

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

  /// A requirement, or a project's folder.
  [[nodiscard]] Entry wanted(std::string_view line) const {
    const std::size_t semicolon = std::min(line.find(';'), line.size());
    std::string_view path = text::trim(line.substr(0, semicolon));
    if (path.starts_with("file:") && !path.starts_with("file://")) path.remove_prefix(5);
    const bool is_path = path.starts_with('.') || (text::contains(path, "/") && !path.starts_with('-'));
    if (!is_path || path.find_first_of("@:") != std::string_view::npos)
      return {.kind = Entry::Kind::requirement, .text = requirement(line), .where = std::string(where_)};
    const std::size_t bracket = std::min(path.find('['), path.size());
    Entry entry = file(Entry::Kind::project, path.substr(0, bracket));
    if (names_archive(entry.text)) refuse("a path to a package");
    if (bracket < path.size()) {
      if (!path.ends_with(']')) refuse("an unclosed list of extras");
      const std::string list = extras(path.substr(bracket + 1, path.size() - bracket - 2));
      for (const std::string_view extra : text::split(list, "[,]")) entry.extras.emplace_back(extra);
    }
    if (semicolon < line.size()) entry.marker = marker(text::trim(line.substr(semicolon + 1))).substr(3);
    return entry;
  }

  /// A line that starts with a dash.
  void add_options(std::vector<Entry>& entries, std::string_view line) const {
    while (!line.empty()) {
      const std::string_view name = line.substr(0, line.starts_with("--") ? line.find_first_of(" =") : 2);
      line = text::trim(line.substr(name.size()));
      if (line.starts_with('=')) line.remove_prefix(1);
      const std::size_t end = line.starts_with('-') ? 0 : std::min(line.find(" -"), line.size());
      std::string_view value = text::trim(line.substr(0, end));
      line = text::trim(line.substr(end));
      if (value.size() > 1 && text::contains("'\"", value.substr(0, 1)) && value.back() == value.front())
        value = value.substr(1, value.size() - 2);
      entries.push_back(option(name, value));
    }
  }

  [[nodiscard]] Entry index(std::string_view name, std::string_view url) const {
    const bool is_web = url.starts_with("https://") || url.starts_with("http://");
    if (!is_web && name != "--trusted-host") refuse("an index that isn't on the web");
    if (text::contains(url, "${")) refuse("a variable");
    if (url.empty() || !made_of(url, "._-~:/@%+=?&,[]")) refuse("an invalid URL");
    return {
        .kind = Entry::Kind::index, .text = fmt::format("{} {}", name, url), .where = std::string(where_)};
  }

 private:
  [[nodiscard]] Entry file(Entry::Kind kind, std::string_view path) const {
    if (text::contains(path, "://")) refuse("a URL");
    if (text::contains(path, "${")) refuse("a variable");
    if (path.empty() || text::contains(path, {"\0", 1})) refuse("no valid path");
    Entry entry{.kind = kind, .text = std::string(text::trim(path)), .where = std::string(where_)};
    std::ranges::replace(entry.text, '\\', '/');
    return entry;
  }

  [[nodiscard]] Entry option(std::string_view name, std::string_view value) const {
    if (name == "-r" || name == "--requirement") return file(Entry::Kind::include, value);
    if (name == "-c" || name == "--constraint") return file(Entry::Kind::constraints, value);
    if (name == "-e" || name == "--editable")
      return wanted(made_of(value.substr(0, value.find('[')), "_-") ? fmt::format("./{}", value)
                                                                    : std::string(value));
    if (name == "-i" || name == "--index-url") return index("--index-url", value);
    if (name == "-f") return index("--find-links", value);
    if (name == "--extra-index-url" || name == "--find-links" || name == "--trusted-host")
      return index(name, value);
    const bool is_switch = name == "--pre" || name == "--prefer-binary" || name == "--require-hashes";
    const bool is_choice = name == "--only-binary" || name == "--no-binary";
    if (is_switch ? !value.empty() : !is_choice || !made_of(value, "._-,:") || value.empty())
      refuse("an option");
    return {.kind = Entry::Kind::option,
            .text = fmt::format("{}{}{}", name, is_choice ? "=" : "", value),
            .where = std::string(where_)};
  }

  // The text isn't shown: a URL can hold a password, and the file can be a link to anything.
  [[noreturn]] void refuse(std::string_view what) const {
    throw Error(
        ErrorKind::invalid_input,
        fmt::format(
            "{} has {}: husk takes a package by its name, as in pandas[excel]>=2.1, from an index or from "
            "the folder that {} names",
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

std::string_view take_line(std::string_view& rest) {
  const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
  rest.remove_prefix(line.size());
  if (!rest.empty()) rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
  return line;
}

std::string_view without_comment(std::string_view line) {
  return line.starts_with('#') ? "" : line.substr(0, std::min(line.find(" #"), line.find("\t#")));
}

std::string without_tabs(std::string_view text) {
  std::string line(text::trim(text));
  std::ranges::replace(line, '\t', ' ');
  return line;
}

}  // namespace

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

bool names_archive(std::string_view word) {
  constexpr std::array endings{".whl", ".zip", ".tar",    ".tar.gz", ".tgz",    ".tar.bz2",
                               ".tbz", ".txz", ".tar.xz", ".tlz",    ".tar.lz", ".tar.lzma"};
  const std::string lowered = text::lower(word);
  return std::ranges::any_of(endings, [&](const char* ending) { return lowered.ends_with(ending); });
}

std::string canonical(std::string_view name) {
  return fmt::format("{}", fmt::join(text::split(text::lower(name), "-_."), "-"));
}

std::string parse_requirement(std::string_view text, std::string_view where) {
  return Parser(where).requirement(without_tabs(text));
}

Entry parse_wanted(std::string_view text, std::string_view where) {
  return Parser(where).wanted(without_tabs(text));
}

Entry parse_index(std::string_view option, std::string_view url, std::string_view where) {
  return Parser(where).index(option, url);
}

std::vector<Entry> parse_requirements(std::string_view content, std::string_view file_name) {
  const std::string decoded = decode(content);
  std::vector<Entry> entries;
  std::size_t lines_read = 0;
  for (std::string_view rest = decoded; !rest.empty();) {
    const std::size_t first_line = lines_read + 1;
    std::string joined;
    for (bool continued = true; continued; ++lines_read) {
      const std::string_view line = without_comment(take_line(rest));
      continued = line.ends_with('\\');
      joined += line.substr(0, line.size() - (continued ? 1 : 0));
    }
    joined = without_tabs(joined);
    if (joined.empty()) continue;
    const std::string where = fmt::format("line {} of {}", first_line, text::quote(file_name));
    if (joined.starts_with('-')) {
      Parser(where).add_options(entries, joined);
    } else {
      entries.push_back(Parser(where).wanted(joined));
    }
  }
  return entries;
}

}  // namespace husk::image
