// Requirements may come from an untrusted repository, and pip's own syntax can fetch URLs and run code. So
// only what is known here passes, and pip sees it only as it is rewritten here.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace husk::image {

/// One thing that a requirements file says.
struct Entry {
  enum class Kind {
    requirement,  ///< A name with its extras, versions, marker and hashes.
    include,      ///< The path after -r.
    constraints,  ///< The path after -c.
    project,      ///< The path of a folder, whose dependencies are meant.
    index,        ///< An option of pip's that has it contact a host.
    option,       ///< One that only chooses among an index's files.
  };
  Kind kind{};
  std::string text{};
  std::string where{};                ///< Such as "line 3 of 'requirements.txt'".
  std::vector<std::string> extras{};  ///< Of a project, as is the marker.
  std::string marker{};
};

/// UTF-8, or UTF-16 with a byte order mark. Only a comment or a description can rightly hold anything but
/// ASCII, so UTF-16's other characters all become '?'.
std::string decode(std::string_view bytes);

/// Whether it ends as a wheel or a source archive does. pip takes such a word for a file.
bool names_archive(std::string_view word);

/// The spelling by which the names of packages, extras and groups are compared.
std::string canonical(std::string_view name);

// These throw invalid_input, with a message that starts with `where`.

/// One requirement, on one line with no comment.
std::string parse_requirement(std::string_view text, std::string_view where);

/// The same, or a project's folder.
Entry parse_wanted(std::string_view text, std::string_view where);

/// `option` is such as "--index-url".
Entry parse_index(std::string_view option, std::string_view url, std::string_view where);

/// A file with any kind of line end.
std::vector<Entry> parse_requirements(std::string_view content, std::string_view file_name);

}  // namespace husk::image
