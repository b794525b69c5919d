#include "files/inputs.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <fmt/format.h>
#include <husk/error.hpp>

#include <algorithm>
#include <set>

#include "engine/guards.hpp"
#include "files/credentials.hpp"
#include "files/names.hpp"
#include "process/descriptor.hpp"
#include "run/script.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::files {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t page = 4096;
constexpr std::uint64_t own_entries = 16;  // The supervisor's folders and its start-up hook.

[[noreturn]] void refuse(const std::string& message, std::string_view subject = "files") {
  throw Error(ErrorKind::invalid_input, message, subject);
}

/// A folder of credentials that the user names, such as .ssh, goes in with them.
std::optional<SkipReason> reason_to_leave(const fs::path& path, const fs::path& folder,
                                          const fs::path& named) {
  const auto reason = reason_to_leave_out(path, folder);
  return reason == SkipReason::secrets && is_credential_store(named) ? std::nullopt : reason;
}

/// Why a link to `target` isn't followed. It mustn't be a way round the reasons to leave something out.
std::optional<SkipReason> reason_not_to_follow(const fs::path& target, const std::vector<fs::path>& above) {
  const fs::path& named = above.front();
  if (!stays_beneath(target.lexically_relative(named).string()) || std::ranges::count(above, target) > 0)
    return SkipReason::link;
  return reason_to_leave(target, named, named);
}

/// What all the names of one regular file share. An empty file has none, since it gives nothing away.
using Identity = std::pair<dev_t, ino_t>;

std::optional<Identity> identity_of(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
    return std::nullopt;
  return Identity(status.st_dev, status.st_ino);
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
  Planner(const Job& script, Size tmp_size) : script_(script), tmp_size_(tmp_size) {
    if (!script.name.empty()) add_from_memory(script.name, script.code);
  }

  void add_from_memory(const std::string& name, std::string_view content) {
    add(name, {.kind = Input::Kind::memory, .content = content, .size = content.size()});
  }

  void add_folder(const std::string& name) { add(name, {}); }

  void add(const Handles::Path& file) {
    try {
      const fs::path path = fs::canonical(file.path);
      fs::path own = file.path.lexically_normal();
      if (!own.has_filename()) own = own.parent_path();
      const std::string name = tidy(!file.name.empty()       ? file.name
                                    : own.filename() == ".." ? "."
                                                             : own.filename().string());
      std::vector<fs::path> above;
      if (!add_path(name, path, above))
        refuse(text::quote(file.path.string()) + " is neither a file nor a folder");
      withdraw_other_names_of_credentials();
    } catch (const fs::filesystem_error& error) {
      refuse(fmt::format("can't send {}: {}; check the path given to {}", text::quote(error.path1().string()),
                         error.code().message(), term("files")));
    }
  }

  Inputs take() { return std::move(inputs_); }

 private:
  /// False if it is neither a file nor a folder. `above` holds the folders being walked, the named one first.
  bool add_path(const std::string& name, const fs::path& path, std::vector<fs::path>& above) {
    if (fs::is_regular_file(path)) {
      add_file(name, path);
      if (!above.empty()) found_in_folder_.push_back(name);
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
    if (const auto reason = reason_to_leave(path, above.back(), above.front())) {
      if (reason == SkipReason::secrets) note_credentials(path, above.front());
      return reason;
    }
    if (fs::is_symlink(path)) {
      std::error_code dangling;
      path = fs::canonical(path, dangling);
      if (const auto reason = dangling ? SkipReason::link : reason_not_to_follow(path, above)) return reason;
    }
    if (!add_path(name, path, above)) return SkipReason::not_regular;
    return std::nullopt;
  }

  void note_credentials(const fs::path& path, const fs::path& named) {
    std::error_code error;
    const fs::path real = fs::canonical(path, error);
    if (const auto identity = identity_of(real)) credentials_.insert(*identity);
    if (error || !stays_beneath(real.lexically_relative(named).string())) return;
    for (fs::recursive_directory_iterator at(real, fs::directory_options::skip_permission_denied, error);
         !error && at != fs::recursive_directory_iterator(); at.increment(error)) {
      if (const auto identity = identity_of(at->path())) credentials_.insert(*identity);
    }
  }

  /// A hard link to a credential, or the file that a link such as .netrc leads to, can have any name.
  void withdraw_other_names_of_credentials() {
    for (const std::string& name : std::exchange(found_in_folder_, {})) {
      if (credentials_.empty()) return;
      const auto identity = identity_of(inputs_.entries.at(name).path);
      if (!identity || !credentials_.contains(*identity)) continue;
      inputs_.entries.erase(name);
      inputs_.left_out.push_back({text::printable(name), SkipReason::secrets});
    }
  }

  void add_file(const std::string& name, const fs::path& path) {
    const process::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file) refuse(fmt::format("can't read {}: {}", text::quote(path.string()), process::last_error()));
    // `husk run main.py --file .` names the script twice.
    if (name == script_.name && run::read_source(file.get(), name) == script_.code) return;
    add(name, {.kind = Input::Kind::disk, .path = path, .size = fs::file_size(path)});
  }

  void add(const std::string& name, const Input& input) {
    if (name.empty()) refuse("a file needs a name in the sandbox: only a folder can be unpacked as '.'");
    if (name.size() > max_path)
      refuse(fmt::format("the name {} is over {} bytes long", text::quote(name), max_path));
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
      refuse(fmt::format("the files don't fit in /tmp, which holds {} in {} files, and is full at {}: raise "
                         "{}, and {} with it",
                         to_string(tmp_size_), engine::inodes_for(tmp_size_), text::quote(name),
                         term("tmp_size"), term("memory")),
             "tmp_size");
    }
    if (const std::size_t slash = name.rfind('/'); slash != std::string::npos) add(name.substr(0, slash), {});
  }

  const Job& script_;
  Size tmp_size_;
  std::uint64_t pages_ = 0;
  Inputs inputs_;
  std::vector<std::string> found_in_folder_;  ///< The files in the folder that is being added.
  std::set<Identity> credentials_;
};

}  // namespace

Inputs plan_inputs(const Job& job, const std::vector<Handles::Path>& paths, Size tmp_size) {
  Planner planner(job, tmp_size);
  if (job.test) planner.add_from_memory(std::string(run::test_name), *job.test);
  for (const Job::File& file : job.files) {
    const bool is_folder = file.name.ends_with('/') && file.content.empty();
    is_folder ? planner.add_folder(tidy(file.name)) : planner.add_from_memory(tidy(file.name), file.content);
  }
  for (const Handles::Path& path : paths) planner.add(path);
  return planner.take();
}

}  // namespace husk::files
