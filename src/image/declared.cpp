#include "image/declared.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "image/requirements.hpp"
#include "process/whole_file.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::image {
namespace {

namespace fs = std::filesystem;

constexpr Size file_limit = MiB(8);
constexpr std::size_t most_files = 200;

[[noreturn]] void refuse_input(const std::string& message) {
  throw Error(ErrorKind::invalid_input, message);
}

bool is_beneath(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

std::string shown(const fs::path& path) {
  std::error_code unknown;
  const fs::path here = fs::current_path(unknown);
  return (is_beneath(path, here) ? path.lexically_relative(here) : path).string();
}

Answer interpret(Builder& builder, const Lock& lock, const json::Value& target) {
  const ImageOptions& options = builder.options();
  return builder.interpret(
      "lock", lock.name,
      {{"text", lock.text}, {"extras", options.extras}, {"groups", options.groups}, {"target", target}});
}

/// An index makes no difference where it is pip's default, or there is no network.
bool matters(Builder& builder, std::string_view url) {
  const auto parts = [](std::string_view whole) { return text::split(whole, "/"); };
  return builder.options().wheels.empty() && parts(url) != parts(builder.default_index());
}

std::string index_refusal(std::string_view where) {
  return fmt::format("{} names an index, which is used only with {}", where, term("allow_index"));
}

void add_index(Builder& builder, Lines& options, const Entry& entry) {
  if (!matters(builder, text::split(entry.text, " ").back())) return;
  if (!builder.options().allow_index)
    refuse_input(index_refusal(entry.where) + ". pip would contact it, and install what it offers");
  if (std::ranges::count(options, entry.text) == 0) options.push_back(entry.text);
}

void add_indexes(Builder& builder, Lines& options, const Answer& answer, const std::string& key,
                 const std::string& where) {
  for (const std::string& url : answer.all(key)) {
    if (matters(builder, url))
      add_index(builder, options,
                parse_index(key == "index" ? "--index-url" : "--extra-index-url", url, where));
  }
}

class Reader {
 public:
  explicit Reader(Builder& builder) : builder_(builder), options_(builder.options()) {}

  Declared read() {
    for (const std::string& text : options_.pip) {
      const Entry entry = parse_wanted(text, term("pip") + " " + text::quote(text));
      if (entry.kind == Entry::Kind::project) {
        const fs::path folder = fs::canonical(entry.text);
        start_in(folder);
        read_project(folder, entry);
      } else {
        (text::contains(entry.text, " --hash") ? declared_.listed : declared_.loose).push_back(entry.text);
      }
    }
    for (const fs::path& file : options_.requirements) read_named(file);
    check_selection("extra", options_.extras);
    check_selection("group", options_.groups);
    return std::move(declared_);
  }

 private:
  void start_in(const fs::path& folder) {
    root_ = options_.project.empty() ? folder : fs::canonical(options_.project);
  }

  std::string text_of(const fs::path& file) {
    if (++files_read_ > most_files)
      refuse_input(fmt::format("the requirements are spread over more than {} files", most_files));
    return process::read_whole(shown(file), file_limit, "the requirements in");
  }

  [[noreturn]] void refuse_escape(const std::string& where) const {
    refuse_input(fmt::format("{} leads out of the folder {}: to read from a wider one, name it with {}",
                             where, text::quote(shown(root_)), term("project")));
  }

  /// A repository's link could have a token sent to the index as a package's name. The system's links to open
  /// files, such as /dev/stdin, are the user's own choice.
  void check_link(const fs::path& file, const fs::path& folder, const std::string& where) const {
    if (!is_symlink(file) || folder == "/dev" || is_beneath(folder, "/proc")) return;
    const fs::path target = fs::weakly_canonical(folder / read_symlink(file));
    if (!is_beneath(target, folder) && !is_beneath(target, root_)) refuse_escape("the link " + where);
  }

  /// The real path of what a file names. The first check keeps the second from telling what exists elsewhere.
  [[nodiscard]] fs::path reach(const fs::path& folder, const Entry& entry) const {
    const fs::path path = (folder / entry.text).lexically_normal();
    const bool escapes = !is_beneath(path, root_) || !is_beneath(fs::weakly_canonical(path), root_);
    if (escapes) refuse_escape(entry.where);
    if (!is_regular_file(path) && !is_directory(path))
      refuse_input(
          fmt::format("{} names {}, and there is no such file", entry.where, text::quote(shown(path))));
    return fs::canonical(path);
  }

  void read_named(const fs::path& file) {
    const Entry selected{.extras = options_.extras};
    if (is_directory(file)) {
      start_in(fs::canonical(file));
      return read_project(fs::canonical(file), selected);
    }
    const fs::path folder = fs::weakly_canonical(fs::absolute(file).parent_path());
    const std::string name = file.filename();
    const std::string where = text::quote(file.string());
    start_in(folder);
    check_link(file, folder, where);
    const std::string content = decode(text_of(file));
    if (name == "setup.py" || name == "setup.cfg") return read_project(folder, selected);
    if (name.ends_with(".py") || (!file.has_extension() && text::contains(content, "# /// script")))
      return read_declarations(folder, where, {{"script", content}}, selected);
    if (name.ends_with(".toml") && !name.starts_with("pylock."))
      return read_project(folder, selected, {{"pyproject.toml", content}}, where);
    if (name.starts_with("Pipfile") || name == "poetry.lock" || name == "pdm.lock" ||
        name.starts_with("environment.y"))
      refuse_input(
          fmt::format("husk doesn't read {}: name a pyproject.toml, or export a requirements.txt", where));
    if (name.ends_with(".toml") || (name.ends_with(".lock") && text::contains(content, "[[package]]")))
      return read_lock({where, content});
    read_list(folder / name, content, declared_.listed);
  }

  void read_lock(Lock lock) {
    note_facts(interpret(builder_, lock, nullptr), lock.name, true);
    declared_.locks.push_back(std::move(lock));
    declared_.selection = {fmt::format("{} {}", options_.extras, options_.groups)};
  }

  void read_list(const fs::path& file, const std::string& content, Lines& lines) {
    open_.push_back(file);
    for (const Entry& entry : parse_requirements(content, shown(file))) {
      switch (entry.kind) {
        case Entry::Kind::requirement: lines.push_back(entry.text); break;
        case Entry::Kind::option: declared_.options.push_back(entry.text); break;
        case Entry::Kind::index: add_index(builder_, declared_.options, entry); break;
        case Entry::Kind::constraints: include(file.parent_path(), entry, declared_.constraints); break;
        case Entry::Kind::include:
          include(file.parent_path(), entry, &lines == &declared_.loose ? lines : declared_.listed);
          break;
        // pip takes it from its working directory, which is the project's.
        case Entry::Kind::project: read_project(reach(root_, entry), entry); break;
      }
    }
    open_.pop_back();
  }

  void include(const fs::path& folder, const Entry& entry, Lines& lines) {
    const fs::path file = reach(folder, entry);
    if (std::ranges::count(open_, file) > 0) {
      refuse_input(fmt::format("{} includes {}, which is being read already: the includes form a loop",
                               entry.where, text::quote(shown(file))));
    }
    if (included_.emplace(file, &lines).second) read_list(file, text_of(file), lines);
  }

  /// `wanted` has no place where the user named the project.
  void read_project(const fs::path& folder, const Entry& wanted, json::Object files = {},
                    std::string where = {}) {
    if (!projects_.insert(fmt::format("{} {} {} {}", folder.string(), where, wanted.extras, wanted.marker))
             .second &&
        !wanted.where.empty())
      return;
    for (const std::string name : {"pyproject.toml", "setup.cfg", "setup.py"}) {
      if ((name == "pyproject.toml" && !files.empty()) || !is_directory(folder) || !exists(folder / name))
        continue;
      const std::string quoted = text::quote(shown(folder / name));
      files.push_back({name, decode(text_of(reach(folder, {.text = name, .where = quoted})))});
      if (where.empty()) where = quoted;
    }
    if (files.empty()) {
      refuse_input(fmt::format("{}{} has no pyproject.toml, setup.cfg or setup.py{}",
                               wanted.where.empty() ? "" : wanted.where + " names a project, but ",
                               text::quote(shown(folder)),
                               open_.empty() ? "" : ": name the project's folder with " + term("project")));
    }
    read_declarations(folder, where, std::move(files), wanted);
  }

  void read_declarations(const fs::path& folder, const std::string& where, json::Object files,
                         const Entry& wanted) {
    const bool named = wanted.where.empty();
    const Answer answer = builder_.interpret("project", where,
                                             {{"files", std::move(files)},
                                              {"extras", wanted.extras},
                                              {"groups", named ? options_.groups : Lines()},
                                              {"marker", wanted.marker}});
    note_facts(answer, where, named);
    for (const std::string& extra : named ? Lines() : wanted.extras) {
      if (std::ranges::count(answer.all("extra"), canonical(extra)) == 0)
        builder_.notice(fmt::format("{} has no extra {}", where, extra));
    }
    for (const char* const key : {"index", "extra-index"})
      add_indexes(builder_, declared_.options, answer, key, where);
    const std::string part = "a dependency in " + where;
    for (const std::string& line : answer.all("requirement"))
      declared_.loose.push_back(parse_requirement(line, part));
    for (const std::string& line : answer.all("constraint"))
      declared_.constraints.push_back(parse_requirement(line, part));
    for (const std::string& path : answer.all("include")) {
      const Entry entry{.text = path, .where = where};
      // A requirements file with `-e .` is often the very one that the project reads.
      if (std::ranges::count(open_, reach(folder, entry)) == 0) include(folder, entry, declared_.loose);
    }
    for (const std::string& path : answer.all("project")) {
      const Entry entry = parse_wanted(path.starts_with('/') ? path : "./" + path, part);
      read_project(reach(folder, entry), entry);
    }
  }

  void note_facts(const Answer& answer, const std::string& where, bool named) {
    for (const std::string& specifier : answer.all("python"))
      declared_.pythons.emplace_back(specifier, where);
    if (!named) return;
    for (const char* const key : {"extra", "group"}) {
      for (const std::string& name : answer.all(key)) offered_[key].insert(canonical(name));
    }
  }

  void check_selection(const std::string& key, const Lines& chosen) {
    const std::set<std::string>& offered = offered_[key];
    for (const std::string& name : chosen) {
      if (offered.contains(canonical(name))) continue;
      refuse_input(fmt::format(
          "{} {}: no project or lock that {} names has such a one{}", term(key + "s"), text::quote(name),
          term("requirements"),
          offered.empty()
              ? ""
              : text::excerpt(fmt::format(" (only {})", fmt::join(offered, ", "))).insert(0, " ")));
    }
  }

  Builder& builder_;
  const ImageOptions& options_;
  Declared declared_;
  fs::path root_;
  Paths open_;  ///< The requirements files that are being read, each included by the one before.
  std::set<std::pair<fs::path, const Lines*>> included_;
  std::set<std::string> projects_;
  std::map<std::string, std::set<std::string>> offered_;
  std::size_t files_read_ = 0;
};

}  // namespace

std::string Declared::summary() const {
  std::string all = fmt::format("{} {} {} {} {}", listed, loose, constraints, options, selection);
  for (const auto& python : pythons) all += "\n" + python.first;
  for (const Lock& lock : locks) all += "\n" + lock.text;
  return all;
}

Declared read_declared(Builder& builder) {
  try {
    return Reader(builder).read();
  } catch (const fs::filesystem_error& error) {
    refuse_input(fmt::format("can't read {}: {}", text::quote(shown(error.path1())), error.code().message()));
  }
}

Locked read_locks(Builder& builder, const Declared& declared, const json::Value& target) {
  Locked locked;
  for (const Lock& lock : declared.locks) {
    const Answer answer = interpret(builder, lock, target);
    for (const std::string& line : answer.all("requirement"))
      locked.requirements.push_back(parse_requirement(line, "a package in " + lock.name));
    add_indexes(builder, locked.options, answer, "extra-index", lock.name);
    if (builder.options().allow_index) {
      add_indexes(builder, locked.options, answer, "hashed-index", lock.name);
    } else if (std::ranges::any_of(answer.all("hashed-index"),
                                   [&](const auto& url) { return matters(builder, url); })) {
      locked.hint = index_refusal(lock.name);
    }
  }
  return locked;
}

}  // namespace husk::image
