#include "remarks.hpp"

#include <fmt/format.h>

#include <map>

#include "interrupt.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::cli {
namespace {

std::string_view explain(SkipReason reason) {
  switch (reason) {
    case SkipReason::not_requested: return "pass --out DIR to keep what the script writes";
    case SkipReason::link: return "such links aren't followed";
    case SkipReason::not_regular: return "not a regular file";
    case SkipReason::bad_name: return "the name isn't printable UTF-8";
    case SkipReason::too_deep: return "the path is too long";
    case SkipReason::too_many: return "too many files; raise --max-files";
    case SkipReason::too_large: return "too much data; raise --max-files-size";
    case SkipReason::exists: return "that name is taken in the --out folder; --overwrite replaces a file";
    case SkipReason::write_failed: return "the --out folder is full or can't be written to";
    case SkipReason::out_of_time: return "the run was cut off before all files had come back";
    case SkipReason::version_control: return "version control";
    case SkipReason::environment:
      return "a virtual environment; put packages in an image with `husk image build`";
    case SkipReason::elsewhere:
      return "only files in the working directory can come back; use a relative path";
    case SkipReason::unreadable: return "it couldn't be read";
    case SkipReason::secrets: break;
  }
  return "it may hold secrets; give it a --file of its own to send it";
}

/// One line for each reason.
void list_skipped(std::vector<std::string>& lines, std::string_view verb,
                  const std::vector<SkippedFile>& files) {
  constexpr std::size_t named = 5;
  std::map<SkipReason, std::vector<std::string>> by_reason;
  for (const SkippedFile& file : files) by_reason[file.reason].push_back(text::quote(file.path));
  for (const auto& [reason, names] : by_reason) {
    std::string list;
    for (std::size_t i = 0; i < std::min(named, names.size()); ++i) list += (i == 0 ? "" : ", ") + names[i];
    if (names.size() > named) list += fmt::format(" and {} more", names.size() - named);
    lines.push_back(fmt::format("{} {}: {}", verb, list, explain(reason)));
  }
}

std::string why_it_was_slow(const Result& result, const Options& options) {
  if (result.thrashing) {
    return fmt::format(", with its {} of memory full, which slows a script to a crawl; raise --memory",
                       to_string(options.container().memory));
  }
  if (!result.was_starved()) return "; raise it with --timeout";
  return fmt::format(
      ", but was starved: for {:.2g} s of that it waited for the host. Run it when the host is "
      "less busy, or with `husk batch`, which doesn't count such waiting",
      result.starved->count());
}

std::string why_it_ended(const Result& result, const Options& options) {
  switch (result.outcome) {
    case Outcome::exited: return {};
    case Outcome::signaled: return fmt::format("the script was killed by signal {}", *result.signal);
    case Outcome::timed_out:
      if (result.out_of_cpu_time) {
        return fmt::format("the script used over {:g} s of CPU time; raise that with --cpu-time",
                           options.cpu_time->count());
      }
      return fmt::format("the script was stopped at the time limit of {:g} s{}", options.timeout.count(),
                         why_it_was_slow(result, options));
    case Outcome::output_limit:
      return fmt::format("the script was stopped at the output limit of {}; raise it with --max-output",
                         to_string(options.max_output));
    case Outcome::out_of_memory:
      return fmt::format("the script ran out of memory at the limit of {}; raise it with --memory",
                         to_string(options.container().memory));
    case Outcome::not_started:
    case Outcome::cancelled: break;
  }
  return "interrupted; the script was stopped";
}

}  // namespace

std::vector<std::string> remarks_on(const Result& result, const Options& options, std::string_view err_tail) {
  std::vector<std::string> lines;
  list_skipped(lines, "left out", result.left_out);
  list_skipped(lines, "discarded", result.skipped_files);
  if (result.unlisted_skipped_files > 0)
    lines.push_back(fmt::format("discarded {} further files", result.unlisted_skipped_files));
  if (result.succeeded() && result.lost_files())
    lines.emplace_back("failed, since files that --out asked for were lost");
  // The module's name comes from untrusted code, and suggesting it would invite installing a look-alike.
  if (result.exit_code > 0 && text::contains(err_tail, "\nModuleNotFoundError: "))
    lines.emplace_back(installs_nothing);
  if (text::contains(err_tail, ") missing from font") ||
      text::contains(err_tail, " missing from current font")) {
    lines.push_back(fmt::format(
        "a chart has characters that no font in the image has: add one with `husk image build NAME --from {} "
        "--font PATH`, and then use `--image NAME`",
        options.container().image));
  }
  if (std::string why = why_it_ended(result, options); !why.empty()) lines.push_back(std::move(why));
  return lines;
}

int exit_code_for(const Result& result) {
  switch (result.outcome) {
    case Outcome::exited: return result.succeeded() && result.lost_files() ? 122 : *result.exit_code;
    case Outcome::signaled: return 128 + *result.signal;
    case Outcome::timed_out: return 124;
    case Outcome::output_limit:
    case Outcome::out_of_memory: return 137;
    case Outcome::not_started:
    case Outcome::cancelled: break;
  }
  return interrupted_exit_code();
}

}  // namespace husk::cli
