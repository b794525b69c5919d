#include "batch/source.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fmt/format.h>

#include "batch/file.hpp"
#include "batch/job_line.hpp"
#include "batch/spool.hpp"
#include "text/printable.hpp"

namespace husk::batch {
namespace {

namespace fs = std::filesystem;

class MadeJobs : public Cursor {
 public:
  MadeJobs(std::size_t count, std::function<BatchJob(std::size_t)> job_at)
      : count_(count), job_at_(std::move(job_at)) {}

  bool step() override { return ++position_ <= count_; }

  [[nodiscard]] Entry read() const override {
    Entry entry{.job = job_at_(position_ - 1)};
    entry.report = {.id = entry.job.id.value_or(std::to_string(position_)),
                    .id_is_number = !entry.job.id || entry.job.id_is_number,
                    .line = position_};
    return entry;
  }

 private:
  std::size_t count_;
  std::function<BatchJob(std::size_t)> job_at_;
  std::size_t position_ = 0;
};

/// These would otherwise give a puzzling error for every line, or a pass with no job run.
void check_form(const std::optional<Line>& first, const fs::path& path) {
  const auto refuse = [&](std::string_view why) {
    throw Error(
        ErrorKind::invalid_input,
        fmt::format("can't read jobs from {}: {}", path == "-" ? "stdin" : text::quote(path.string()), why));
  };
  if (!first) refuse("it is empty; write each job as one JSON object on a line of its own");
  const std::string head = first->text.substr(0, 4);
  if (head.starts_with("\x1f\x8b"))
    refuse("it is compressed; pipe it through `gzip -dc`, and give - as the file");
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff") || head.find('\0') != std::string::npos)
    refuse("it is saved as UTF-16 or UTF-32, or isn't text; save it as UTF-8");
}

class JobLines : public Cursor {
 public:
  JobLines(std::shared_ptr<const File> file, std::optional<fs::path> folder)
      : file_(std::move(file)), folder_(std::move(folder)), reader_(*file_, longest_job_line.bytes) {}

  bool step() override {
    line_ = reader_.next();
    return line_.has_value();
  }

  [[nodiscard]] Entry read() const override { return parse_job(*line_, folder_); }

 private:
  std::shared_ptr<const File> file_;
  std::optional<fs::path> folder_;
  LineReader reader_;
  std::optional<Line> line_;
};

class StreamedLines : public Cursor {
 public:
  StreamedLines(const std::shared_ptr<Spool>& spool, fs::path path)
      : spool_(spool),
        path_(std::move(path)),
        reader_([spool](std::uint64_t) { return spool->take(); }, longest_job_line.bytes) {}

  bool step() override {
    line_ = reader_.next();
    // What was cut off by a stop isn't a job.
    if (spool_->stopped()) return false;
    if (std::exchange(first_, false)) check_form(line_, path_);
    return line_.has_value();
  }

  [[nodiscard]] Entry read() const override { return parse_job(*line_, std::nullopt); }

 private:
  std::shared_ptr<Spool> spool_;
  fs::path path_;
  LineReader reader_;
  std::optional<Line> line_;
  bool first_ = true;
};

Source whole_file(std::shared_ptr<const File> file, const fs::path& path, std::optional<fs::path> folder,
                  const CancelToken& cancel) {
  if (!cancel.cancelled()) check_form(LineReader(*file, longest_job_line.bytes).next(), path);
  return {[file = std::move(file), folder = std::move(folder)] {
    return std::make_unique<JobLines>(file, folder);
  }};
}

Source from_pipe(int fd, const fs::path& path, const CancelToken& cancel, bool may_stream) {
  // Jobs that are all there can be counted, so that no container is started in vain.
  constexpr Seconds moment = std::chrono::milliseconds(50);
  const auto spool = std::make_shared<Spool>(fd, cancel);
  if (spool->await_end(may_stream ? std::optional(moment) : std::nullopt))
    return whole_file({spool, &spool->file()}, path, std::nullopt, cancel);
  return {[spool, path] { return std::make_unique<StreamedLines>(spool, path); }, spool};
}

}  // namespace

Source made_jobs(std::size_t count, std::function<BatchJob(std::size_t)> job_at) {
  return {[count, job_at = std::move(job_at)] { return std::make_unique<MadeJobs>(count, job_at); }};
}

Source jobs_file(const fs::path& path, const CancelToken& cancel, bool may_stream) {
  struct stat status{};
  if (path == "-") {
    const bool is_file = fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode);
    return from_pipe(STDIN_FILENO, path, cancel, may_stream && !is_file);
  }
  auto file = std::make_shared<const File>(path, O_RDONLY, "the jobs file");
  if (fstat(file->fd(), &status) != 0) file->fail("read");
  if (!S_ISREG(status.st_mode)) return from_pipe(file->fd(), path, cancel, may_stream);
  std::optional<fs::path> folder;
  if (path != "/dev/stdin") folder = fs::canonical(fs::absolute(path).parent_path());
  return whole_file(std::move(file), path, std::move(folder), cancel);
}

}  // namespace husk::batch
