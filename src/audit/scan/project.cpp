#include "audit/scan/project.hpp"

#include <iterator>

#include "audit/scan/sql_shape.hpp"
#include "text/strings.hpp"

namespace husk::audit {
namespace {

/// Up to this much is parsed at once, which is quicker than asking file by file.
constexpr std::size_t small_project_bytes = KiB(256).bytes;

bool is_word_byte(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || (byte >= '0' && byte <= '9') ||
         byte == '_';
}

std::string_view word_at(std::string_view text, std::size_t at) {
  std::size_t end = at;
  while (end < text.size() && is_word_byte(text[end])) ++end;
  return text.substr(at, end - at);
}

/// In code, only a keyword can follow a name after a space.
bool is_prose(std::string_view rest) {
  if (!rest.starts_with(' ')) return false;
  const std::string_view next = word_at(rest, 1);
  return !next.empty() &&
         !among(next, {"and", "as", "async", "else", "for", "from", "if", "import", "in", "is", "not", "or"});
}

/// Whether the word between these may be an attribute that is assigned, or the name given to setattr().
bool may_be_set(std::string_view before, std::string_view after, bool reflects) {
  const std::size_t last = before.find_last_not_of(" \t\r\n\\");
  if (last == std::string_view::npos || after.empty()) return false;
  if (before[last] != '.') return reflects && among(before[last], {'"', '\''});
  if (among(after[0], {'(', '.', '['})) return false;
  if (!among(after[0], {',', ')', ']'})) return true;
  // One of several targets. Their `=`, `in` or `:` is on this line, unless a bracket or a backslash carries
  // it on.
  const std::string_view line = after.substr(0, std::min(after.find('\n'), std::size_t{400}));
  return line.size() == 400 || line.find_first_of("=:#\\") != std::string_view::npos ||
         text::contains(line, " in") || !among(text::trim(line).back(), {')', ']'});
}

/// Whether the word before this may be called, or be the last of an assignment or of an import with `as`.
bool may_be_called(std::string_view after) {
  const std::size_t next = after.find_first_not_of(" \t");
  return next == std::string_view::npos || among(after[next], {'(', '\n', '\r', '\\', '#', ';'}) ||
         word_at(after, next) == "as" || after.substr(next).starts_with(")(");
}

/// Python normalises names and honours coding lines, so such a file's bytes don't show all of its names.
bool hides_names(std::string_view bytes) {
  if (std::ranges::any_of(bytes,
                          [](char byte) { return byte == 0 || static_cast<unsigned char>(byte) > 127; })) {
    return true;
  }
  const std::string head = text::lower(bytes.substr(0, bytes.find('\n', bytes.find('\n') + 1)));
  return text::contains(head, "coding") && !text::contains(head, "coding: utf-8");
}

std::string_view folder_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "" : path.substr(0, slash);
}

/// Takes time by the shorter of two sorted lists, which is often far shorter.
std::vector<Source*> in_both(const std::vector<Source*>& one, const std::vector<Source*>& other) {
  const bool is_shorter = one.size() < other.size();
  std::vector<Source*> files = is_shorter ? one : other;
  std::erase_if(files,
                [&](Source* file) { return !std::ranges::binary_search(is_shorter ? other : one, file); });
  return files;
}

}  // namespace

Project::Project(Sources& sources, Parser& parser) : sources_(sources), parser_(parser) {
  for (const Source& file : sources.files) pending_bytes_ += file.bytes.size();
  Files at_once;
  for (Source& file : sources.files) {
    // The containers are still starting, so the time for indexing is spare.
    if (pending_bytes_ <= small_project_bytes || hides_names(file.bytes)) {
      at_once.push_back(&file);
    } else {
      index_words(file);
    }
    by_path_[file.path] = &file;
    for (auto folder = folder_of(file.path); folders_.insert(folder).second;) folder = folder_of(folder);
  }
  parse(at_once);
  for (Source* file : at_once) index_words(*file);
  for (auto& [text, word] : words_) {
    for (Files* files : {&word.mentioned, &word.set, &word.called}) std::ranges::sort(*files);
  }
}

void Project::index_words(Source& file) {
  const auto lacks = [&](const Files& files) { return files.empty() || files.back() != &file; };
  Files& with_sql = words_[sql_text].called;
  if (file.module) {
    with_sql.push_back(&file);
    for (const Node& node : file.module->nodes) {
      Word& word = words_[node.text];
      if (lacks(word.mentioned)) word.mentioned.push_back(&file);
      if (lacks(word.called)) word.called.push_back(&file);
      if (lacks(word.set) && among(node.kind, {Kind::set_attribute, Kind::string})) word.set.push_back(&file);
    }
    return;
  }
  const std::string_view bytes = file.bytes;
  file.needed |= bytes.find('\0') != std::string_view::npos;
  const bool reflects = text::contains(bytes, "setattr");
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    if (!is_word_byte(bytes[at])) continue;
    const std::string_view name = word_at(bytes, at);
    const std::string_view before = bytes.substr(0, at);
    if (lacks(with_sql) && may_open_statement(before, name, bytes.substr(at))) with_sql.push_back(&file);
    at += name.size();
    const std::string_view after = bytes.substr(at);
    if (is_prose(after)) continue;
    Word& word = words_[name];
    if (lacks(word.mentioned)) word.mentioned.push_back(&file);
    if (lacks(word.called) && may_be_called(after)) word.called.push_back(&file);
    if (lacks(word.set) && may_be_set(before, after, reflects)) word.set.push_back(&file);
  }
}

/// A trip to the sandbox costs as much as parsing about 100 KiB. So once a scan keeps coming back for more,
/// each trip takes along a growing share of the files next to the one that is wanted, and all of them if most
/// of the project has been needed already.
void Project::add_neighbours(Files& files) {
  constexpr std::size_t exact_trips = 4;
  if (++trips_ <= exact_trips) return;
  std::size_t room =
      pending_bytes_ < parsed_bytes_ ? pending_bytes_ : KiB(256).bytes * (trips_ - exact_trips);
  const auto wanted = static_cast<std::size_t>(files.front() - sources_.files.data());
  for (std::size_t step = 1; step < sources_.files.size(); ++step) {
    for (const std::size_t index : {wanted + step, wanted - step}) {
      if (index >= sources_.files.size()) continue;
      Source& file = sources_.files[index];
      if (!file.pending() || file.bytes.size() > KiB(256).bytes) continue;
      if (file.bytes.size() > room) return;
      room -= file.bytes.size();
      files.push_back(&file);
    }
  }
}

void Project::parse(const Files& wanted) {
  Files files;
  std::ranges::copy_if(wanted, std::back_inserter(files), &Source::pending);
  if (files.empty()) return;
  add_neighbours(files);
  std::ranges::sort(files);
  files.erase(std::unique(files.begin(), files.end()), files.end());
  parser_.parse(files);
  for (const Source* file : files) {
    pending_bytes_ -= file->bytes.size();
    parsed_bytes_ += file->bytes.size();
  }
  parsed_ += files.size();
  if (parsed_ == sources_.files.size()) parser_.begin_closing();
}

void Project::prefetch_callers(const std::vector<std::string_view>& words,
                               const std::vector<std::string_view>& also) {
  Files files;
  for (const std::string_view word : std::set(words.begin(), words.end())) {
    for (const std::string_view other : also) {
      const Files found = files_with(&Word::called, word, other);
      files.insert(files.end(), found.begin(), found.end());
    }
  }
  parse(files);
}

const Mentions& Project::mentioning(std::string_view word, std::string_view also) {
  return find(&Word::mentioned, mentions_, word, also);
}

const Mentions& Project::setting(std::string_view attribute, std::string_view also) {
  return find(&Word::set, settings_, attribute, also);
}

const Mentions& Project::calling(std::string_view name, std::string_view also) {
  return find(&Word::called, callers_, name, also);
}

Project::Files Project::files_with(Files Word::* use, std::string_view word, std::string_view also) const {
  const auto first = words_.find(word);
  const auto second = words_.find(also);
  if (first == words_.end() || (!also.empty() && second == words_.end())) return {};
  return also.empty() ? first->second.*use : in_both(first->second.*use, second->second.mentioned);
}

const Mentions& Project::find(Files Word::* use, Answers& answers, std::string_view word,
                              std::string_view also) {
  const auto [entry, added] = answers.try_emplace({std::string(word), std::string(also)});
  if (!added) return entry->second;
  const Files files = files_with(use, word, also);
  parse(files);
  for (Source* file : files) {
    file->needed = true;
    if (file->module) entry->second.modules.push_back(file->module.get());
    entry->second.incomplete |= !file->module;
  }
  return entry->second;
}

std::vector<Spelling> Project::spellings(std::string_view name, const Mentions& start) {
  std::vector<Spelling> found;
  std::set<std::pair<const Module*, std::string_view>> seen;
  for (const Module* module : start.modules) {
    found.push_back({module, name});
    seen.emplace(module, name);
  }
  std::set<const Node*> followed;
  for (std::size_t index = 0; index < found.size(); ++index) {
    const Spelling known = found[index];
    for (const Node* rename : known.module->renames[known.name]) {
      if (!followed.insert(rename).second) continue;
      found.push_back({known.module, rename->text, rename});
      if (rename->scope->outer != nullptr) continue;
      for (const Module* user : mentioning(rename->text, stem_of(location_of(*known.module))).modules) {
        if (user != known.module && seen.emplace(user, rename->text).second)
          found.push_back({user, rename->text});
      }
    }
  }
  return found;
}

std::vector<std::string> Project::locate(const Module& importer, std::string_view dotted) {
  const std::size_t level = std::min(dotted.find_first_not_of('.'), dotted.size());
  std::string tail = level == dotted.size() ? "" : "/" + std::string(dotted.substr(level));
  std::ranges::replace(tail, '.', '/');
  std::vector<std::string> found;
  const auto look_in = [&](std::string_view folder) {
    const std::string location = std::string(folder) + tail;
    if (exists(location) && std::ranges::find(found, location) == found.end()) found.push_back(location);
  };
  std::string_view folder = folder_of(importer.path);
  if (level > 0) {
    for (std::size_t up = 1; up < level; ++up) folder = folder_of(folder);
    look_in(folder);
    return found;
  }
  // sys.path is unknown, so every plausible entry counts.
  for (; !folder.empty(); folder = folder_of(folder)) {
    if (is_package(folder)) continue;
    look_in(folder);
    look_in(std::string(folder) + "/src");
  }
  for (const std::string& named : sources_.folders) look_in(named);
  // A bare folder is a package only if nothing else has the name, and one above the scan is none at all.
  const auto bare = [&](const std::string& location) {
    return !by_path_.contains(location + ".py") && !is_package(location);
  };
  const bool all_bare = std::ranges::all_of(found, bare);
  std::erase_if(found, [&](const std::string& location) {
    return bare(location) && (!all_bare || location.size() < sources_.root.native().size());
  });
  return found;
}

bool Project::exists(const std::string& location) const {
  return folders_.contains(location) || by_path_.contains(location + ".py");
}

const Module* Project::module_at(const std::string& location) {
  const auto found = by_path_.find(location + (is_package(location) ? "/__init__.py" : ".py"));
  if (found == by_path_.end()) return nullptr;
  parse({found->second});
  found->second->needed = true;
  return found->second->module.get();
}

bool Project::is_package(std::string_view folder) const {
  return by_path_.contains(std::string(folder) + "/__init__.py");
}

std::string_view Project::package_of(std::string_view location) const {
  while (!location.empty() && is_package(folder_of(location))) location = folder_of(location);
  return stem_of(location);
}

std::string_view location_of(const Module& module) {
  const std::string_view path = module.path;
  if (path.ends_with("/__init__.py")) return folder_of(path);
  return path.ends_with(".py") ? path.substr(0, path.size() - 3) : path;
}

}  // namespace husk::audit
