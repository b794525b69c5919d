#include <husk/batch.hpp>

#include <unistd.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iostream>

#include "commands.hpp"
#include "console.hpp"
#include "interrupt.hpp"
#include "progress_bar.hpp"
#include "sandbox_flags.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"
#include "wording.hpp"

namespace husk::cli {
namespace {

constexpr const char* batch_footer =
    R"help(A job is one line of JSON, and needs only "code" or "script":
  {"id": "a", "code": "print(input())", "stdin": "7", "expect_stdout": "7"}
One program can be judged on many cases, by its output or by a function's value:
  {"code": "print(input())", "cases": [{"stdin": "7", "expect_stdout": "7"}]}
  {"script": "add.py", "cases": [{"call": "add", "arguments": [2, 3], "expect": 5}]}
Other keys: args, env, files, collect_files, timeout_s, cpu_time_s, memory, test,
compare, tolerance, checker, fail_fast. From a pipe, each line is answered as it comes.
Exit code: 0 if all passed; 1 if some failed; 125 if a line was malformed or husk
itself failed; 130 on Ctrl-C.

Examples:
  husk batch submissions/*.py --timeout 2
  husk batch jobs.jsonl --reuse --results results.jsonl --resume
  husk batch jobs.jsonl --shard 0/4 --junit shard-0.xml)help";

struct BatchArguments {
  BatchOptions options;
  std::vector<std::string> inputs;
};

Shard parse_shard(std::string_view value) {
  const std::size_t slash = value.find('/');
  const auto index = text::to_integer<std::size_t>(value.substr(0, slash));
  const auto count = text::to_integer<std::size_t>(value.substr(slash + 1));
  if (slash == std::string_view::npos || !index || !count)
    throw Error(ErrorKind::invalid_input, "--shard " + text::quote(value) + " isn't I/N, such as 0/4");
  return {*index, *count};
}

BatchSummary run_inputs(const std::vector<std::string>& inputs, const BatchOptions& options) {
  if (inputs.size() == 1 && !text::lower(inputs[0]).ends_with(".py") &&
      !text::lower(inputs[0]).ends_with(".ipynb"))
    return run_batch_file(inputs[0], options);
  for (const std::string& input : inputs) {
    if (input == "-" || text::lower(input).ends_with(".jsonl")) {
      throw Error(ErrorKind::invalid_input,
                  text::quote(input) + " is among other inputs: give one jobs file, or only scripts");
    }
  }
  const auto job_at = [&](std::size_t index) {
    return BatchJob{.id = inputs[index], .script = inputs[index]};
  };
  return run_batch(inputs.size(), job_at, options);
}

void summarise(const BatchSummary& summary, const BatchOptions& options, Seconds elapsed) {
  std::string line = fmt::format("{} of {} passed", summary.passed, summary.total);
  if (summary.failed > 0) line += fmt::format(", {} failed", summary.failed);
  if (summary.errors > 0) line += fmt::format(", {} had an error", summary.errors);
  if (summary.unfinished() > 0) line += fmt::format(", {} unfinished", summary.unfinished());
  line += fmt::format(" in {:.1f} s", elapsed.count());
  if (summary.resumed > 0) line += fmt::format(", with {} from before", summary.resumed);
  std::vector<std::string> outcomes;
  outcomes.reserve(summary.outcomes.size());
  for (const auto& [outcome, count] : summary.outcomes)
    outcomes.push_back(fmt::format("{} {}", count, outcome));
  if (!outcomes.empty()) line += fmt::format(" ({})", fmt::join(outcomes, ", "));
  say(line);
  if (summary.last_error) say(fmt::format("the last error: {}", summary.last_error->what()));
  if (options.results && (summary.errors > 0 || summary.unfinished() > 0))
    say("the same command with --resume runs the jobs that have no verdict");
}

int run_jobs(BatchArguments arguments) {
  BatchOptions& options = arguments.options;
  options.wording = in_flags;
  options.each.cancel = cancel_on_interrupt();
  build_default_image_if_missing(options.each);
  const auto start = std::chrono::steady_clock::now();
  ProgressBar bar("jobs");
  options.on_progress = [&](const BatchSummary& summary) {
    const std::size_t done = summary.total - summary.unfinished();
    bar.show({done, summary.total, summary.resumed, done - summary.passed});
  };
  if (!options.results) {
    options.on_result = [&bar, on_terminal = isatty(STDOUT_FILENO) != 0](const JobResult& job) {
      if (on_terminal) bar.erase();
      write_json(std::cout, job);
      std::cout << '\n';
      flush_stdout();
    };
  }
  const BatchSummary summary = run_inputs(arguments.inputs, options);
  bar.erase();
  summarise(summary, options, std::chrono::steady_clock::now() - start);
  if (summary.cancelled) return interrupted_exit_code();
  if (summary.errors > 0 || summary.unfinished() > 0) return exit_failed;
  return summary.all_passed() ? 0 : 1;
}

void add_path_flag(CLI::App& command, const std::string& name, std::optional<std::filesystem::path>& path,
                   const std::string& help) {
  command.add_option_function<std::string>(
             name, [&path](const std::string& value) { path = value; }, help)
      ->type_name("FILE");
}

}  // namespace

void add_batch(CLI::App& program, int& exit_code) {
  const auto arguments = std::make_shared<BatchArguments>();
  BatchOptions& options = arguments->options;
  CLI::App& command = *program.add_subcommand("batch", "Run many jobs, and say which passed");
  command.add_option("inputs", arguments->inputs, "A JSON Lines file of jobs, or - for stdin, or .py files")
      ->required()
      ->type_name("FILE");
  add_pool_flags(command, options.jobs, options.reuse_containers, options.preload);
  add_env_flag(command, options.each.env);
  add_path_flag(command, "--results", options.results, "Write the results to a new file, not to stdout");
  command.add_flag("--resume", options.resume, "Keep the verdicts in that file, and run the other jobs");
  add_path_flag(command, "--junit", options.junit, "Also write a JUnit XML report");
  command
      .add_option_function<std::string>(
          "--shard", [&options](const std::string& value) { options.shard = parse_shard(value); },
          "Run the jobs whose index mod N is I; both count from 0")
      ->type_name("I/N");
  add_observe_flags(command, options.each, options.fail_on);
  add_sandbox_flags(command, options.each);
  add_cpu_time_flag(command, options.each);
  command.footer(batch_footer);
  command.callback([arguments, &exit_code] { exit_code = run_jobs(*arguments); });
}

}  // namespace husk::cli
