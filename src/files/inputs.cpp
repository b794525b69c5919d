#include "files/inputs.hpp"

#include <fcntl.h>

#include <fmt/format.h>
#include <husk/error.hpp>

#include <algorithm>

#include "engine/spec.hpp"
#include "files/names.hpp"
#include "process/descriptor.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::run {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t page = 4096;
constexpr std::uint64_t own_entries = 16;  // The supervisor's folders and its start-up hook.
constexpr std::size_t longest_name = 1024;

[[noreturn]] void refuse(const std::string& message) {
  throw Error(ErrorKind::invalid_input, message);
}

std::optional<SkipReason> reason_to_leave(const fs::path& path) {
  const std::string name = path.filename().string();
  if (is_version_control(name)) return SkipReason::version_control;
  std::error_code absent;
  if (fs::exists(path / "pyvenv.cfg", absent) || fs::exists(path / "conda-meta", absent))
    return SkipReason::environment;
  if (name.starts_with(".env.") || name.ends_with(".env") || name == ".envrc") return SkipReason::secrets;
  return std::nullopt;
}

/// Why a link to `target` isn't followed. It mustn't be a way round the reasons to leave something out.
std::optional<SkipReason> reason_not_to_follow(const fs::path& target, const std::vector<fs::path>& above) {
  const fs::path relative = target.lexically_relative(above.front());
  if (!stays_beneath(relative.string()) || std::ranges::count(above, target) > 0) return SkipReason::link;
  fs::path step = above.front();
  for (const fs::path& part : relative) {
    if (const auto reason = reason_to_leave(step /= part)) return reason;
  }
  return std::nullopt;
}

/// Without "./" parts and doubled or trailing slashes. Empty for the working directory itself.
std::string tidy(std::string_view given) {
  std::string name;
  for (const std::string_view part : text::split(given, "/")) {
    if (part != ".") name += (name.empty() ? "" : "/") + std::string(part);
  }
  if (given.starts_with('/') || (!name.empty() && !stays_beneath(name))) {
    refuse(text::quote(given) +
           " can't be a file's name in the sandbox: give a relative one, with no '..', no NUL and no part "
           "over 255 bytes");
  }
  return name;
}

class Planner {
 public:
  Planner(const Script& script, Size tmp_size) : script_(script), tmp_size_(tmp_size) {
    add_from_memory(script.name, script.code);
  }

  void add_from_memory(const std::string& name, std::string_view content) {
    add(name, {.kind = Input::Kind::memory, .content = content, .size = content.size()});
  }

  void add(const InputFile& file) {
    if (!file.path) {
      add_from_memory(tidy(file.name), file.content);
      return;
    }
    try {
      const fs::path path = fs::canonical(*file.path);
      fs::path own = file.path->lexically_normal();
      if (!own.has_filename()) own = own.parent_path();
      const std::string name = tidy(!file.name.empty()       ? file.name
                                    : own.filename() == ".." ? "."
                                                             : own.filename().string());
      std::vector<fs::path> above;
      if (!add_path(name, path, above))
        refuse(text::quote(file.path->string()) + " is neither a file nor a folder");
    } catch (const fs::filesystem_error& error) {
      refuse(fmt::format("can't send {}: {}; check the path given to --file",
                         text::quote(error.path1().string()), error.code().message()));
    }
  }

  Inputs take() { return std::move(inputs_); }

 private:
  /// False if it is neither a file nor a folder. `above` holds the folders being walked, the named one first.
  bool add_path(const std::string& name, const fs::path& path, std::vector<fs::path>& above) {
    if (fs::is_regular_file(path)) {
      add_file(name, path);
      return true;
    }
    if (!fs::is_directory(path)) return false;
    if (!name.empty()) add(name, {});
    above.push_back(path);
    std::vector<fs::path> children{fs::directory_iterator(path), fs::directory_iterator()};
    std::ranges::sort(children);
    for (const fs::path& child : children) {
      const std::string child_name = (name.empty() ? "" : name + "/") + child.filename().string();
      if (const auto reason = add_child(child_name, child, above))
        inputs_.left_out.push_back({text::printable(child_name), *reason});
    }
    above.pop_back();
    return true;
  }

  std::optional<SkipReason> add_child(const std::string& name, fs::path path, std::vector<fs::path>& above) {
    if (const auto reason = reason_to_leave(path)) return reason;
    if (fs::is_symlink(path)) {
      std::error_code dangling;
      path = fs::canonical(path, dangling);
      if (const auto reason = dangling ? SkipReason::link : reason_not_to_follow(path, above)) return reason;
    }
    if (!add_path(name, path, above)) return SkipReason::not_regular;
    return std::nullopt;
  }

  void add_file(const std::string& name, const fs::path& path) {
    const process::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file) refuse(fmt::format("can't read {}: {}", text::quote(path.string()), process::last_error()));
    // `husk run main.py --file .` names the script twice.
    if (name == script_.name && read_source(file.get(), name) == script_.code) return;
    add(name, {.kind = Input::Kind::disk, .path = path, .size = fs::file_size(path)});
  }

  void add(const std::string& name, const Input& input) {
    if (name.empty()) refuse("a file needs a name in the sandbox: only a folder can be unpacked as '.'");
    if (name.size() > longest_name)
      refuse(fmt::format("the name {} is over {} bytes long", text::quote(name), longest_name));
    const auto [place, is_new] = inputs_.entries.emplace(name, input);
    if (!is_new) {
      if (input.kind == Input::Kind::folder && place->second.kind == Input::Kind::folder) return;
      refuse(fmt::format(
          "two files would be named {} in the sandbox, counting the script: give one another name",
          text::quote(name)));
    }
    pages_ += (input.size + page - 1) / page;
    if ((pages_ + own_entries) * page > tmp_size_.bytes ||
        inputs_.entries.size() + own_entries > engine::inodes_for(tmp_size_)) {
      refuse(
          fmt::format("the files don't fit in /tmp, which holds {} in {} files, and is full at {}: raise "
                      "--tmp-size, and --memory with it",
                      to_string(tmp_size_), engine::inodes_for(tmp_size_), text::quote(name)));
    }
    if (const std::size_t slash = name.rfind('/'); slash != std::string::npos) add(name.substr(0, slash), {});
  }

  const Script& script_;
  Size tmp_size_;
  std::uint64_t pages_ = 0;
  Inputs inputs_;
};

}  // namespace

Inputs plan_inputs(const Script& script, const std::vector<InputFile>& files, Size tmp_size,
                   const std::optional<std::string>& test) {
  Planner planner(script, tmp_size);
  if (test) planner.add_from_memory(std::string(test_name), *test);
  for (const InputFile& file : files) planner.add(file);
  return planner.take();
}

}  // namespace husk::run
