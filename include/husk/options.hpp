#pragma once

#include <husk/container.hpp>
#include <husk/files.hpp>
#include <husk/job.hpp>

#pragma GCC visibility push(default)
namespace husk {

/// All that one call can set, side by side. ContainerOptions, Job and Handles explain each member.
struct Options {
  Seconds timeout = Job().timeout;
  std::optional<Seconds> cpu_time{};

  HUSK_CONTAINER_CHOICES;

  std::string input{};
  std::optional<int> input_fd{};
  std::vector<std::string> args{};
  std::map<std::string, std::string> env{};
  std::vector<InputFile> files{};
  std::optional<std::string> test{};

  Size max_output = Job().max_output;
  bool merge_output = false;
  std::function<void(std::string_view)> on_out{};
  std::function<void(std::string_view)> on_err{};
  bool keep_output = true;

  bool observe = false;
  bool watch_files = true;

  bool collect_files = false;
  std::optional<std::filesystem::path> out_dir{};
  bool overwrite = false;
  int max_files = Job().max_files;
  std::optional<Size> max_files_size{};

  CancelToken cancel{};
  Seconds start_timeout = ContainerOptions().start_timeout;

  // The three parts.

  [[nodiscard]] ContainerOptions container() const;
  /// `script` gives the code and the name.
  [[nodiscard]] Job job(Job script = {}) const;
  [[nodiscard]] Handles handles() const;

  /// Options that choose this container, and nothing else.
  static Options in(const ContainerOptions& container);
};

}  // namespace husk
#pragma GCC visibility pop
