#pragma once

#include <husk/result.hpp>

#include <map>

namespace husk::files {

/// The files that didn't come back. The reasons take turns in the list, so that however it is cut, a flood of
/// one can't hide another. Result::lost_files() relies on that.
class SkipList {
 public:
  static constexpr std::size_t max_listed = 1000;

  void add(std::string_view name, SkipReason reason);
  void add_unlisted(std::size_t count) { count_ += count; }
  void move_into(Result& result);

 private:
  std::map<SkipReason, std::vector<std::string>> names_;
  std::size_t count_ = 0;
};

}  // namespace husk::files
