// Runs the steps of one build.
#pragma once

#include <husk/error.hpp>
#include <husk/image.hpp>

#include "image/input.hpp"
#include "image/store.hpp"
#include "process/run.hpp"

namespace husk::image {

/// A program in src/guest/image. launch.py there says how it is started and how it answers.
struct Program {
  std::string name{};
  std::vector<std::string> args{};
  Input input{};
  /// Gives the reply to a line "ask TOPIC QUESTION". Where it is set, stdin stays open.
  std::function<Input(std::string_view topic, std::string_view question)> on_ask{};
  /// Takes the values of the lines with the key `data`, and has to bound them.
  std::function<void(std::string_view)> on_data{};
  std::string failure{};  ///< How the error begins if it fails.
  Seconds extra_time{};   ///< What it may take beyond any step's hour.
};

/// The name and the source of a program's module, after those of each module that it imports.
std::vector<std::string> modules_of(const std::string& name);

/// A program's "KEY VALUE" lines. Those with the keys `step` and `note` go to the user instead.
class Answer {
 public:
  void add(std::string_view key, std::string_view value) { values_[std::string(key)].emplace_back(value); }
  [[nodiscard]] std::vector<std::string> all(const std::string& key) const;
  /// Throws image_unusable unless there is exactly one.
  [[nodiscard]] std::string one(const std::string& key) const;

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

/// Owns a build's temporary folder, containers and unnamed images, none of which another build shares.
class Builder {
 public:
  explicit Builder(const ImageOptions& options);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();

  [[nodiscard]] const ImageOptions& options() const { return options_; }
  /// Only the caller's user can enter it.
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  void progress(std::string_view line) const;
  void notice(std::string_view line) const;

  /// Runs the engine's client, and throws if the build was cancelled.
  process::Finished ask(std::vector<std::string> args, process::RunOptions run = {}) const;

  /// Runs a program with one of the host's interpreters, which gets `flags`.
  Answer run_on_host(const std::string& python, std::vector<std::string> flags, const Program& program) const;

  /// Runs a program with the first `python3` on PATH that has pip.
  Answer run_with_pip(const Program& program);

  /// Has such a program read the text in `order`, which `subject` names. Throws invalid_input if it refuses.
  Answer interpret(const std::string& program, const std::string& subject, json::Object order);

  /// The index that pip uses unless it is told otherwise.
  const std::string& default_index();

  /// Runs a program as the script's user, in a container that has no network and keeps no changes.
  Answer examine(const std::string& image, const Program& program);

  /// The same, with a folder /build in memory, whose files can be executed.
  Answer experiment(const std::string& image, const Program& program);

  /// Runs a program as root in a container that has no network.
  Answer modify(const std::string& image, const Program& program);

  /// Imports the files that modify() has just left, which have about this size.
  std::string save(Size size, const Settings& env, const Settings& labels);

  /// Makes an image of one layer, with these settings and no others, and returns its id. It goes with the
  /// builder unless it has been given a name.
  std::string import(Input archive, const Settings& env, const Settings& labels);

  /// Has another image go with the builder, unless it has a name by then.
  void discard_later(const std::string& id) { images_.push_back(id); }

  /// Removes the containers and unnamed images. Returns a message that names each container that is still
  /// there, or an empty one.
  [[nodiscard]] std::string clean_up();

 private:
  /// Tries every one, keeps those that stay, and returns what clean_up() does.
  std::string remove_containers();
  Answer run_in_container(const std::string& image, const Program& program,
                          const std::vector<std::string>& flags);
  Answer converse(process::Child& child, const Program& program, process::Finished& finished) const;
  void stop_if_cancelled() const;

  const ImageOptions& options_;
  std::filesystem::path folder_;
  std::vector<std::string> confinement_;  ///< The flags of every container, once there has been one.
  std::vector<std::string> containers_;
  std::vector<std::string> waiting_;  ///< Containers whose programs are running, or have asked for something.
  std::string python_with_pip_;       ///< Empty, as the next is, until it is needed.
  std::string default_index_;
  std::vector<std::string> images_;
};

}  // namespace husk::image
