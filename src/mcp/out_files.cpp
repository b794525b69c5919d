#include "mcp/out_files.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace husk::mcp {
namespace {

constexpr int highest_number = 10'000;

/// report.xlsx becomes report-2.xlsx, and figure-1.png figure-2.png.
std::string numbered(const std::string& name, int number) {
  const std::size_t start = name.rfind('/') + 1;
  const std::size_t dot = std::min(name.find('.', start + 1), name.size());
  const std::string stem =
      name.starts_with("figure-") && start == 0 && name.find_first_not_of("0123456789", 7) == dot
          ? "figure"
          : name.substr(0, dot);
  return fmt::format("{}-{}{}", stem, number, name.substr(dot));
}

}  // namespace

OutFiles::OutFiles(const Options& options) : overwrite_(options.overwrite) {
  if (!options.out_dir) return;
  folder_.emplace(*options.out_dir, false);
  path_ = std::filesystem::canonical(*options.out_dir);
}

void OutFiles::save(Ran& ran, files::OwnFiles& own) {
  if (!folder_) return;
  const std::scoped_lock lock(mutex_);
  const auto keep = [&](const OutputFile& file, bool is_file) {
    std::string name = file.path;
    if (const auto reason = write(name, file.content, is_file ? &own : nullptr)) {
      ran.result.skipped_files.push_back({file.path, *reason});
      return;
    }
    ran.saved.push_back({name, path_ / name, file.size});
  };
  for (const OutputFile& file : ran.result.files) keep(file, true);
  for (const OutputFile& picture : ran.pictures) {
    if (std::ranges::count(ran.result.files, picture.path, &OutputFile::path) == 0) keep(picture, false);
  }
  if (ran.result.lost_files()) ran.notes.emplace_back("Some files didn't reach the user: see skipped_files.");
}

std::optional<SkipReason> OutFiles::write(std::string& name, std::string_view content, files::OwnFiles* own) {
  const std::string wanted = name;
  std::optional<SkipReason> refused = SkipReason::exists;
  for (int number = 1; refused == SkipReason::exists && number <= highest_number; ++number) {
    if (number > 1) name = numbered(wanted, number);
    refused = folder_->begin(name, own != nullptr && (own->take(*folder_, name, wanted) || overwrite_));
  }
  if (!refused) refused = folder_->write(content);
  if (!refused) refused = folder_->commit();
  if (!refused && own != nullptr) own->add(*folder_, name, wanted);
  return refused;
}

}  // namespace husk::mcp
