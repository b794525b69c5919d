#include "files/skip_list.hpp"

#include "files/names.hpp"
#include "text/printable.hpp"

namespace husk::files {

void SkipList::add(std::string_view name, SkipReason reason) {
  ++count_;
  std::vector<std::string>& names = names_[reason];
  if (names.size() < max_listed) names.push_back(text::printable(name.substr(0, max_path)));
}

void SkipList::move_into(Result& result) {
  std::vector<SkippedFile> listed;
  for (std::size_t turn = 0; !names_.empty(); ++turn) {
    for (auto& [reason, names] : names_) {
      if (listed.size() < max_listed) listed.push_back({std::move(names[turn]), reason});
    }
    std::erase_if(names_, [&](const auto& entry) { return entry.second.size() == turn + 1; });
  }
  result.unlisted_skipped_files = count_ - listed.size();
  result.skipped_files = std::move(listed);
}

}  // namespace husk::files
