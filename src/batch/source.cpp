#include "batch/source.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fmt/format.h>

#include <cerrno>

#include "batch/file.hpp"
#include "batch/job_line.hpp"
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
                    .id_is_number = !entry.job.id,
                    .line = position_};
    return entry;
  }

 private:
  std::size_t count_;
  std::function<BatchJob(std::size_t)> job_at_;
  std::size_t position_ = 0;
};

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

File spool(int stream, const CancelToken& cancel) {
  File copy = File::temporary();
  std::array<char, 65536> buffer{};
  while (!cancel.cancelled()) {
    std::array watched{pollfd{stream, POLLIN, 0}};
    process::wait_for(watched, process::after(std::chrono::milliseconds(100)));
    if (watched[0].revents == 0) continue;
    const ssize_t count = ::read(stream, buffer.data(), buffer.size());
    if (count == 0) break;
    if (count > 0) copy.write({buffer.data(), static_cast<std::size_t>(count)});
    if (count < 0 && errno != EINTR && errno != EAGAIN)
      throw Error(ErrorKind::invalid_input, "can't read the jobs: " + process::last_error());
  }
  return copy;
}

/// These would otherwise give a puzzling error for every line, or a pass with no job run.
void check_form(const File& file, const fs::path& path) {
  const auto refuse = [&](std::string_view why) {
    throw Error(
        ErrorKind::invalid_input,
        fmt::format("can't read jobs from {}: {}", path == "-" ? "stdin" : text::quote(path.string()), why));
  };
  const std::string head = file.read_at(0, 4);
  if (head.starts_with("\x1f\x8b"))
    refuse("it is compressed; pipe it through `gzip -dc` into `husk batch -`");
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff") || head.find('\0') != std::string::npos)
    refuse("it is saved as UTF-16 or UTF-32, or isn't text; save it as UTF-8");
  if (!LineReader(file, longest_job_line.bytes).next())
    refuse("it is empty; write each job as one JSON object on a line of its own");
}

}  // namespace

Source made_jobs(std::size_t count, std::function<BatchJob(std::size_t)> job_at) {
  return [count, job_at = std::move(job_at)] { return std::make_unique<MadeJobs>(count, job_at); };
}

Source jobs_file(const fs::path& path, const CancelToken& cancel) {
  File file = path == "-" ? spool(STDIN_FILENO, cancel) : File(path, O_RDONLY, "the jobs file");
  struct stat status{};
  if (fstat(file.fd(), &status) != 0) file.fail("read");
  std::optional<fs::path> folder;
  if (!S_ISREG(status.st_mode)) {
    file = spool(file.fd(), cancel);
  } else if (path != "-" && path != "/dev/stdin") {
    folder = fs::canonical(fs::absolute(path).parent_path());
  }
  if (!cancel.cancelled()) check_form(file, path);
  return [shared = std::make_shared<const File>(std::move(file)), folder] {
    return std::make_unique<JobLines>(shared, folder);
  };
}

}  // namespace husk::batch
