// The scanned files as a whole. A file is parsed when a question first needs it.
#pragma once

#include <map>
#include <unordered_set>

#include "audit/scan/parser.hpp"

namespace husk::audit {

struct Mentions {
  std::vector<const Module*> modules{};
  bool incomplete = false;  ///< A file that couldn't be parsed has the word too.
};

/// A name that something goes by in one module.
struct Spelling {
  const Module* module = nullptr;
  std::string_view name{};
  const Node* rename = nullptr;  ///< The binding that gave it the name, if that is in this module.
};

/// A module is identified by its location: its absolute path without ".py" or "/__init__.py".
class Project {
 public:
  Project(Sources& sources, Parser& parser);

  /// Parses in one go the files that calling() would for each name, with any one of `also`.
  void prefetch_callers(const std::vector<std::string_view>& words,
                        const std::vector<std::string_view>& also = {""});

  /// The modules that may have a string which starts a statement of SQL.
  const Mentions& with_sql_text() { return calling(sql_text); }

  /// No name: it stands for such strings, as if they were calls.
  static constexpr std::string_view sql_text = "<SQL>";

  /// The modules that may have `word` as a name, and `also` if that is given.
  const Mentions& mentioning(std::string_view word, std::string_view also = {});

  /// The same for modules that may set an attribute of this name, which are far fewer.
  const Mentions& setting(std::string_view attribute, std::string_view also = {});

  /// The same for modules that may call something of this name, or give it another.
  const Mentions& calling(std::string_view name, std::string_view also = {});

  /// `name` in these modules, and each name that an import or an assignment gives to it.
  std::vector<Spelling> spellings(std::string_view name, const Mentions& start);

  /// The locations that `from DOTTED import` may mean in a module. None if it isn't among the scanned files.
  std::vector<std::string> locate(const Module& importer, std::string_view dotted);

  [[nodiscard]] bool exists(const std::string& location) const;

  /// Null for a folder with no __init__.py, or a file that can't be parsed.
  const Module* module_at(const std::string& location);

  /// The name of the outermost package around a location.
  [[nodiscard]] std::string_view package_of(std::string_view location) const;

 private:
  using Files = std::vector<Source*>;

  /// The files that have a word, each list sorted.
  struct Word {
    Files mentioned;
    Files set;
    Files called;
  };

  using Answers = std::map<std::pair<std::string, std::string>, Mentions>;

  void index_words(Source& file);
  [[nodiscard]] Files files_with(Files Word::* use, std::string_view word, std::string_view also) const;
  const Mentions& find(Files Word::* use, Answers& answers, std::string_view word, std::string_view also);
  void parse(const Files& wanted);
  void add_neighbours(Files& files);
  [[nodiscard]] bool is_package(std::string_view folder) const;

  Sources& sources_;
  Parser& parser_;
  std::unordered_map<std::string_view, Word> words_;
  std::unordered_map<std::string, Source*> by_path_;
  std::unordered_set<std::string_view> folders_;
  Answers mentions_;
  Answers settings_;
  Answers callers_;
  std::size_t trips_ = 0;
  std::size_t parsed_ = 0;
  std::size_t parsed_bytes_ = 0;
  std::size_t pending_bytes_ = 0;
};

std::string_view location_of(const Module& module);

/// The last part of a location, which is the module's name.
inline std::string_view stem_of(std::string_view location) {
  return location.substr(location.rfind('/') + 1);
}

}  // namespace husk::audit
