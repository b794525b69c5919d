#include "files/returned_files.hpp"

#include <algorithm>

#include "files/names.hpp"

namespace husk::files {
namespace {

/// Those that the supervisor can give. It lists up to SkipList::max_listed files for each.
constexpr std::array reported_reasons{
    SkipReason::not_requested, SkipReason::link,      SkipReason::not_regular,     SkipReason::too_deep,
    SkipReason::too_many,      SkipReason::too_large, SkipReason::version_control, SkipReason::elsewhere};

SkipReason reported_reason(std::string_view name) {
  for (const SkipReason reason : reported_reasons) {
    if (to_string(reason) == name) return reason;
  }
  wire::reject("an unknown reason for skipping a file");
}

}  // namespace

ReturnedFiles::ReturnedFiles(const Job& job, const Handles& handles, Size tmp_size)
    : wanted_(job.collect_files || handles.out_dir),
      files_left_(static_cast<std::uint64_t>(job.max_files)),
      bytes_left_(job.max_files_size.value_or(tmp_size).bytes) {
  if (handles.out_dir) folder_.emplace(*handles.out_dir, handles.overwrite);
}

void ReturnedFiles::describe(wire::Fields& go) const {
  go.add("collect", wanted_ ? "1" : "0")
      .add("max_files", files_left_)
      .add("max_bytes", bytes_left_)
      .add("max_skipped", SkipList::max_listed);
  for (const std::string_view name : version_control_names) go.add("version_control", name);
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
  } else if (frame.type == wire::Type::skipped &&
             ++reported_skips_ <= SkipList::max_listed * reported_reasons.size()) {
    const wire::Fields fields(frame.payload);
    skipped_.add(fields.text("name"), reported_reason(fields.text("reason")));
  } else if (frame.type == wire::Type::done) {
    skipped_.add_unlisted(wire::Fields(frame.payload).number("unlisted"));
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
  refused_ = reason_not_to_return(current_.path);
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
    skipped_.add(current_.path, *refused_);
  } else {
    files_.push_back(std::exchange(current_, {}));
  }
}

void ReturnedFiles::cut_off() {
  if (folder_) folder_->abandon();
  if (wanted_) skipped_.add(missing_ > 0 ? current_.path : ".", SkipReason::out_of_time);
}

void ReturnedFiles::move_into(Result& result) {
  result.files = std::move(files_);
  skipped_.move_into(result);
}

}  // namespace husk::files
