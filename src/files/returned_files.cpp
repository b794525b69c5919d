#include "files/returned_files.hpp"

#include <algorithm>

#include "files/names.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::run {
namespace {

constexpr std::size_t max_listed = 1000;
constexpr std::size_t max_path = 1024;
constexpr std::size_t max_depth = 32;

std::optional<SkipReason> judge_name(std::string_view name) {
  if (!stays_beneath(name) || text::printable(name) != name) return SkipReason::bad_name;
  const auto parts = text::split(name, "/");
  if (name.size() > max_path || parts.size() > max_depth) return SkipReason::too_deep;
  // A repository's configuration names programs, and git runs them as soon as someone looks at the folder.
  if (std::ranges::any_of(parts, is_version_control)) return SkipReason::version_control;
  return std::nullopt;
}

SkipReason reported_reason(std::string_view name) {
  for (const SkipReason reason : {SkipReason::not_requested, SkipReason::link, SkipReason::not_regular,
                                  SkipReason::too_deep, SkipReason::too_many, SkipReason::too_large}) {
    if (to_string(reason) == name) return reason;
  }
  wire::reject("an unknown reason for skipping a file");
}

}  // namespace

ReturnedFiles::ReturnedFiles(const Options& options, Size tmp_size)
    : wanted_(options.collect_files || options.out_dir),
      files_left_(static_cast<std::uint64_t>(options.max_files)),
      bytes_left_(options.max_files_size.value_or(tmp_size).bytes) {
  if (options.out_dir) folder_.emplace(*options.out_dir, options.overwrite);
}

void ReturnedFiles::describe(wire::Fields& go) const {
  go.add("collect", wanted_ ? "1" : "0")
      .add("max_files", files_left_)
      .add("max_bytes", bytes_left_)
      .add("max_skipped", max_listed);
}

bool ReturnedFiles::accept(const wire::Frame& frame) {
  const bool is_data = frame.type == wire::Type::data;
  if (is_data ? frame.payload.empty() || frame.payload.size() > missing_ : missing_ > 0) {
    wire::reject("a file of another size than it announced");
  }
  if (is_data) {
    append(frame.payload);
  } else if (frame.type == wire::Type::file) {
    begin(wire::Fields(frame.payload));
  } else if (frame.type == wire::Type::skipped && ++reported_skips_ <= max_listed) {
    const wire::Fields fields(frame.payload);
    skip(fields.text("name"), reported_reason(fields.text("reason")));
  } else if (frame.type == wire::Type::done) {
    unlisted_ += wire::Fields(frame.payload).number("unlisted");
    return true;
  } else {
    wire::reject("a frame out of order");
  }
  return false;
}

void ReturnedFiles::begin(const wire::Fields& fields) {
  missing_ = fields.number("size");
  if (!wanted_ || files_left_ == 0 || missing_ > bytes_left_) wire::reject("more files than were asked for");
  --files_left_;
  bytes_left_ -= missing_;
  current_ = {.path = std::string(fields.text("name")), .size = Size(missing_)};
  refused_ = judge_name(current_.path);
  if (!refused_ && !names_.insert(current_.path).second) wire::reject("one file twice");
  if (!refused_ && folder_) refused_ = folder_->begin(current_.path);
  append({});
}

void ReturnedFiles::append(std::string_view data) {
  missing_ -= data.size();
  if (!refused_ && folder_) refused_ = folder_->write(data);
  if (!refused_ && !folder_) current_.content += data;
  if (missing_ > 0) return;
  if (!refused_ && folder_) refused_ = folder_->commit();
  if (refused_) {
    skip(current_.path, *refused_);
  } else {
    files_.push_back(std::exchange(current_, {}));
  }
}

void ReturnedFiles::cut_off() {
  if (folder_) folder_->abandon();
  if (wanted_) skip(missing_ > 0 ? current_.path : ".", SkipReason::out_of_time);
}

void ReturnedFiles::skip(std::string_view name, SkipReason reason) {
  if (skipped_.size() < max_listed) {
    skipped_.push_back({text::printable(name.substr(0, max_path)), reason});
  } else {
    ++unlisted_;
  }
}

void ReturnedFiles::move_into(Result& result) {
  result.files = std::move(files_);
  result.skipped_files = std::move(skipped_);
  result.unlisted_skipped_files = unlisted_;
}

}  // namespace husk::run
