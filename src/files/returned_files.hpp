#pragma once

#include <husk/job.hpp>
#include <husk/result.hpp>

#include <set>

#include "files/out_folder.hpp"
#include "files/skip_list.hpp"
#include "wire/frame.hpp"

namespace husk::files {

/// Takes the frames that follow a job's exit, and believes none of their names, sizes or counts.
class ReturnedFiles {
 public:
  /// Throws invalid_input if the out_dir can't be used.
  ReturnedFiles(const Job& job, const Handles& handles, Size tmp_size);

  /// Tells the supervisor what is wanted.
  void describe(wire::Fields& go) const;

  /// Takes a file, data, skipped or done frame. True after the last.
  bool accept(const wire::Frame& frame);

  /// The frames end here, before the last.
  void cut_off();

  void move_into(Result& result);

 private:
  void begin(const wire::Fields& fields);
  void append(std::string_view data);

  bool wanted_;
  std::uint64_t files_left_;
  std::uint64_t bytes_left_;
  std::optional<OutFolder> folder_;

  OutputFile current_;
  std::uint64_t missing_ = 0;
  std::optional<SkipReason> refused_;

  std::set<std::string> names_;
  std::size_t reported_skips_ = 0;
  std::vector<OutputFile> files_;
  SkipList skipped_;
};

}  // namespace husk::files
