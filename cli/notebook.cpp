#include "notebook.hpp"

#include <fmt/format.h>
#include <husk/session.hpp>

#include <algorithm>
#include <set>

#include "choices.hpp"
#include "console.hpp"
#include "files/out_folder.hpp"
#include "text/figures.hpp"

namespace husk::cli {
namespace {

/// Adds up the cells' results.
class NotebookRun {
 public:
  explicit NotebookRun(const Options& options) : options_(options) {
    if (options.out_dir) folder_.emplace(*options.out_dir, options.overwrite);
  }

  /// False if the notebook stops here.
  bool run(Session& session, const std::string& code) {
    const CellResult cell =
        session.run(code, {.timeout = std::max(options_.timeout - whole_.duration, Seconds(0.001)),
                           .max_output = options_.max_output,
                           .merge_output = options_.merge_output,
                           .on_out = [this](auto bytes) { print(0, bytes); },
                           .on_err = [this](auto bytes) { print(1, bytes); },
                           .collect_files = folder_.has_value(),
                           .max_files = std::numeric_limits<int>::max(),
                           .cancel = options_.cancel});
    whole_.outcome = cell.outcome;
    whole_.exit_code = cell.exit_code;
    whole_.signal = cell.signal;
    whole_.duration += cell.duration;
    if (cell.cpu_time) whole_.cpu_time = whole_.cpu_time.value_or(Seconds()) + *cell.cpu_time;
    print_values(cell);
    note_files(cell);
    if (cell.report) add_report(*cell.report);
    // Its code is 0 after sys.exit(0) or os._exit(0) too, which leave the rest of the notebook out.
    if (whole_.succeeded() && (cell.exception || !cell.state_kept)) whole_.exit_code = 1;
    if (whole_.outcome == Outcome::exited && !cell.state_kept) print(1, cell.state_lost + "\n");
    if (std::ranges::max(printed_) > options_.max_output.bytes && whole_.outcome == Outcome::exited) {
      whole_.outcome = Outcome::output_limit;
      whole_.exit_code.reset();
    }
    return whole_.succeeded();
  }

  Result finish() {
    name_figures();
    std::uint64_t room = options_.max_files_size.value_or(options_.container().tmp_size).bytes;
    for (const auto& [name, content] : files_) {
      std::optional<SkipReason> refused = !folder_ ? SkipReason::not_requested
                                          : std::ssize(whole_.files) >= options_.max_files
                                              ? SkipReason::too_many
                                          : content.size() > room ? SkipReason::too_large
                                                                  : folder_->begin(name);
      if (!refused) refused = folder_->write(content);
      if (!refused) refused = folder_->commit();
      if (refused) {
        skipped_[name] = *refused;
        continue;
      }
      room -= content.size();
      whole_.files.push_back({name, Size(content.size())});
    }
    for (const auto& [name, reason] : skipped_) whole_.skipped_files.push_back({name, reason});
    return std::move(whole_);
  }

 private:
  void print(std::size_t stream, std::string_view bytes) {
    if (options_.merge_output) stream = 0;
    const std::uint64_t before = std::exchange(printed_.at(stream), printed_.at(stream) + bytes.size());
    bytes = bytes.substr(0, options_.max_output.bytes - std::min(before, options_.max_output.bytes));
    if (options_.keep_output) (stream == 0 ? whole_.out : whole_.err) += bytes;
    if (const auto& callback = stream == 0 ? options_.on_out : options_.on_err) callback(bytes);
  }

  void print_values(const CellResult& cell) {
    for (const Display& display : cell.displays) {
      const auto text = display.find("text/plain");
      if (text != display.end() && (&display != &cell.displays.back() || text->second != cell.value))
        print(0, text->second + "\n");
    }
    if (cell.value) print(0, *cell.value + "\n");
    if (cell.exception) print(1, cell.exception->traceback);
  }

  /// Only what is there at the end is kept, and no more is held meanwhile than the session's /tmp and its
  /// figures.
  void note_files(const CellResult& cell) {
    for (const std::string& name : cell.removed_files) {
      files_.erase(name);
      skipped_.erase(name);
    }
    for (const SkippedFile& file : cell.skipped_files) {
      files_.erase(file.path);
      skipped_[file.path] = file.reason;
    }
    whole_.left_out.insert(whole_.left_out.end(), cell.left_out.begin(), cell.left_out.end());
    whole_.unlisted_skipped_files += cell.unlisted_skipped_files;
    for (const OutputFile& file : cell.files) {
      files_[file.path] = file.content;
      skipped_.erase(file.path);
    }
    for (OutputFile& figure : text::figures_of(cell)) {
      figure_bytes_ += figure.content.size();
      if (figure_bytes_ <= options_.container().tmp_size.bytes) {
        figures_.push_back(std::move(figure));
      } else {
        skipped_["further figures"] = folder_ ? SkipReason::too_large : SkipReason::not_requested;
      }
    }
  }

  /// Those that aren't among the files at the end.
  void name_figures() {
    std::set<std::string_view> contents;
    for (const auto& [name, content] : files_) contents.insert(content);
    int number = 0;
    for (OutputFile& figure : figures_) {
      if (contents.contains(figure.content)) continue;
      const std::string file = std::filesystem::path(figure.path).filename();
      const std::string extension = file.substr(std::min(file.find('.'), file.size()));
      std::string name;
      while (name.empty() || files_.contains(name)) name = fmt::format("figure-{}{}", ++number, extension);
      files_[name] = std::move(figure.content);
    }
  }

  /// A report's lines are those of its cell.
  void add_report(const Report& report) {
    Report& all = whole_.report ? *whole_.report : whole_.report.emplace();
    all.events.insert(all.events.end(), report.events.begin(), report.events.end());
    for (const std::string& reason : report.reasons) {
      if (std::ranges::count(all.reasons, reason) == 0) all.reasons.push_back(reason);
    }
  }

  const Options& options_;
  std::optional<files::OutFolder> folder_;
  Result whole_;
  std::array<std::uint64_t, 2> printed_{};
  std::map<std::string, std::string> files_;
  std::map<std::string, SkipReason> skipped_;
  std::vector<OutputFile> figures_;
  std::uint64_t figure_bytes_ = 0;
};

}  // namespace

Result run_notebook(const std::vector<std::string>& cells, const Options& options) {
  if (!options.args.empty() || options.cpu_time)
    throw Error(ErrorKind::invalid_input,
                "a notebook takes neither arguments nor --cpu-time: use --env and --timeout");
  options.job().check();
  NotebookRun run(options);
  auto wanted = choosing<SessionOptions>(options);
  wanted.env = options.env;
  wanted.files = options.files;
  // The cells' own limits end the run, whatever holds up its output.
  wanted.idle_timeout = wanted.lifetime = std::chrono::hours(24 * 30);
  wanted.observe = options.observe;
  wanted.watch_files = options.watch_files;
  wanted.cancel = options.cancel;
  try {
    Session session(wanted);
    for (std::size_t index = 0; index < cells.size(); ++index) {
      if (run.run(session, cells[index])) continue;
      say(fmt::format("the notebook stopped in code cell {} of {}", index + 1, cells.size()));
      break;
    }
    session.close();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::session_ended || !options.cancel.cancelled()) throw;
  }
  return run.finish();
}

}  // namespace husk::cli
