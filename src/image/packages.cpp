#include "image/packages.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <husk/error.hpp>

#include <algorithm>

#include "image/requirements.hpp"
#include "image/source.hpp"
#include "json/syntax.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::image {

namespace fs = std::filesystem;

namespace {

/// Builds that wait for the packages that build them. Real ones go two or three deep.
constexpr std::size_t deepest_build = 6;

/// One run of pip.
struct Order {
  Lines requirements{};
  Lines constraints{};
  bool exact = false;  ///< The requirements are all that is wanted, as a lock's are.
  bool hashed = false;
};

Lines joined(Lines first, const Lines& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

bool has_hashes(const Lines& lines) {
  return std::ranges::any_of(lines, [](const std::string& line) { return text::contains(line, " --hash"); });
}

std::string version_of(const fs::path& wheel) {
  return std::string(text::split(wheel.filename().string(), "-").at(1));
}

class Fetcher {
 public:
  Fetcher(Builder& builder, const std::string& image, const json::Value& target)
      : builder_(builder), image_(image), target_(target) {}

  /// pip wants hashes for all of an order or for none. So what is pinned comes first, and constrains the
  /// rest.
  Paths fetch(const Declared& declared) {
    const Locked locked = read_locks(builder_, declared, target_);
    options_ = joined(declared.options, locked.options);
    for (const auto& [specifier, where] : declared.pythons) pythons_.emplace_back(Lines{specifier, where});
    try {
      if (!declared.locks.empty()) add({.requirements = locked.requirements, .exact = true});
    } catch (const Error& error) {
      if (locked.hint.empty() || error.kind() != ErrorKind::image_unusable) throw;
      throw Error(error.kind(), fmt::format("{}. {}", error.unworded(), locked.hint));
    }
    const bool hashed = std::erase(options_, "--require-hashes") > 0 || has_hashes(declared.listed);
    if (hashed) add({.requirements = declared.listed, .constraints = declared.constraints, .hashed = true});
    Order rest{.requirements = hashed ? declared.loose : joined(declared.listed, declared.loose),
               .constraints = declared.constraints};
    for (std::string& line : rest.constraints) {
      if (hashed) line = line.substr(0, line.find(" --hash"));
    }
    for (const auto& [name, wheel] : chosen_)
      rest.constraints.push_back(fmt::format("{}=={}", name, version_of(wheel)));
    add(rest);
    Paths wheels;
    for (const auto& [name, wheel] : chosen_) wheels.push_back(wheel);
    return wheels;
  }

 private:
  void add(const Order& order) {
    if (order.requirements.empty() && pythons_.empty()) return;
    for (const fs::path& wheel : download(order, "can't get the packages")) {
      const std::string name = canonical(text::split(wheel.filename().string(), "-").at(0));
      const std::string first = version_of(chosen_.emplace(name, wheel).first->second);
      if (first != version_of(wheel)) {
        throw Error(ErrorKind::image_unusable,
                    text::printable(fmt::format("can't get the packages: {} is pinned to both {} and {}",
                                                name, first, version_of(wheel))));
      }
    }
  }

  Paths download(const Order& order, const std::string& failure) {
    const fs::path& offline = builder_.options().wheels;
    if (offline.empty() && !order.requirements.empty() && !std::exchange(announced_, true))
      builder_.notice("downloading packages over the network, with your pip settings");
    const fs::path folder = new_folder();
    builder_.run_with_pip(
        {.name = "download",
         .args = {folder, offline},
         .input = input_line(json::Object{{"target", target_},
                                          {"pythons", std::exchange(pythons_, {})},
                                          {"requirements", order.requirements},
                                          {"constraints", order.constraints},
                                          {"options", options_for(order)},
                                          {"exact", order.exact}}),
         .on_ask = [&](std::string_view, std::string_view question) { return build(json::parse(question)); },
         .failure = failure,
         .extra_time = 10 * builder_.options().build_timeout});
    Paths wheels;
    std::vector<Unbuilt> unbuilt;
    for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
      if (file.path().extension() == ".whl") {
        wheels.push_back(file);
      } else if (const auto& outcome = built_.at(file.path().filename()); outcome.index() == 0) {
        wheels.push_back(std::get<fs::path>(outcome));
      } else {
        unbuilt.push_back(std::get<Unbuilt>(outcome));
      }
    }
    if (!unbuilt.empty()) throw Error(ErrorKind::image_unusable, explain(unbuilt));
    std::ranges::sort(wheels);
    return wheels;
  }

  /// What builds a package comes from the same indexes, and as wheels where there are any.
  [[nodiscard]] Lines options_for(const Order& order) const {
    Lines options = options_;
    if (order.hashed) options.emplace_back("--require-hashes");
    if (!building_.empty())
      std::erase_if(options, [](const std::string& line) { return line.starts_with("--no-binary"); });
    return options;
  }

  /// Tells pip the wheel of an archive, or null where that didn't build.
  Input build(const json::Value& question) {
    const auto part = [&](std::string_view key) { return *question[key].as<std::string>(); };
    const Source source{
        .name = part("name"), .version = part("version"), .archive = json::to_data(part("path"))};
    if (!built_.contains(part("file"))) {
      const bool loops = std::ranges::count(building_, source.name) > 0;
      building_.push_back(source.name);
      if (loops || building_.size() > deepest_build) {
        throw Error(
            ErrorKind::image_unusable,
            fmt::format("can't build packages that each need the next one to be built ({}): give a wheel of "
                        "one with {}",
                        text::printable(fmt::format("{}", fmt::join(building_, ", "))), term("wheels")));
      }
      built_[part("file")] =
          build_wheel(builder_, image_, source, new_folder(), [&](const Lines& requirements) {
            if (!tools_.contains(requirements) && !requirements.empty())
              tools_[requirements] = download({requirements}, "can't get what builds " + source.title());
            return tools_[requirements];
          });
      building_.pop_back();
    }
    const auto* const wheel = std::get_if<fs::path>(&built_.at(part("file")));
    return input_line(wheel != nullptr ? json::Value(json::View{wheel->native(), json::View::As::data})
                                       : nullptr);
  }

  fs::path new_folder() {
    fs::path folder = builder_.folder() / fmt::format("packages-{}", ++folders_);
    fs::create_directory(folder);
    return folder;
  }

  Builder& builder_;
  const std::string& image_;
  const json::Value& target_;
  Lines options_;
  json::Array pythons_;                     ///< Those that are still to be checked.
  std::map<std::string, fs::path> chosen_;  ///< By their packages' names.
  std::map<std::string, Built> built_;      ///< By their archives' names.
  std::map<Lines, Paths> tools_;            ///< The wheels for each list of build requirements.
  Lines building_;
  int folders_ = 0;
  bool announced_ = false;
};

}  // namespace

Paths packages_in(const fs::path& folder) {
  Paths packages;
  try {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (names_archive(entry.path().filename().string()) && entry.is_regular_file())
        packages.push_back(entry);
    }
  } catch (const fs::filesystem_error& error) {
    throw Error(ErrorKind::invalid_input, fmt::format("can't read the folder of wheels {}: {}",
                                                      text::quote(folder.string()), error.code().message()));
  }
  std::ranges::sort(packages);
  return packages;
}

Paths fetch_wheels(Builder& builder, const std::string& image, const Declared& declared,
                   const json::Value& target) {
  return Fetcher(builder, image, target).fetch(declared);
}

Paths fetch_wheels(Builder& builder, const std::string& image, const Declared& declared) {
  if (declared.empty()) return {};
  builder.progress("getting packages");
  const Answer answer = builder.examine(image, {.name = "target", .failure = "can't use the base's Python"});
  return fetch_wheels(builder, image, declared, json::parse(answer.one("target")));
}

}  // namespace husk::image
