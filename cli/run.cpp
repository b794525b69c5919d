#include <sys/stat.h>
#include <unistd.h>

#include <husk/detonate.hpp>

#include <iostream>

#include "commands.hpp"
#include "console.hpp"
#include "header_hint.hpp"
#include "interrupt.hpp"
#include "notebook.hpp"
#include "process/descriptor.hpp"
#include "remarks.hpp"
#include "report_table.hpp"
#include "sandbox_flags.hpp"
#include "script_output.hpp"
#include "server_flag.hpp"

namespace husk::cli {
namespace {

constexpr const char* run_footer =
    R"(Words after -- go to the script. Exit code: the script's own; 128+N for signal N;
124 at the time limit; 137 at the memory or output limit; 123 for --fail-on; 130 on Ctrl-C;
122 where the script succeeded and files for --out were lost; 125 where husk itself failed.

Examples:
  husk run script.py -- --verbose input.txt
  husk run -c 'print(6 * 7)' --json
  echo 3 | husk run square.py --timeout 2 --memory 1g
  husk run chart.py --image data --file sales.csv --out results)";

struct RunArguments {
  Options options;
  std::string script;
  std::optional<std::string> code;
  std::set<Category> fail_on;
  bool json = false;
  ServerFlag server;
};

Job load_script(const RunArguments& arguments) {
  if (arguments.script.empty() != arguments.code.has_value()) {
    throw Error(
        ErrorKind::invalid_input,
        "give one script, or - for code on stdin, or -c CODE; the script's own arguments go after --");
  }
  if (arguments.code) return {.code = *arguments.code};
  if (arguments.script != "-") return Job::from_file(arguments.script);
  Job job;
  while (job.code.size() <= max_source_size.bytes && process::read_some(STDIN_FILENO, job.code)) {
  }
  return job;
}

/// As at a terminal, or with 2>&1.
bool outputs_are_one() {
  struct stat out{};
  struct stat err{};
  return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 && out.st_dev == err.st_dev &&
         out.st_ino == err.st_ino;
}

Options complete_options(const RunArguments& arguments) {
  Options options = arguments.options;
  // A background job that read its terminal would be stopped by SIGTTIN, even if the script wants no input.
  const bool in_background =
      isatty(STDIN_FILENO) != 0 && tcgetpgrp(STDIN_FILENO) > 0 && tcgetpgrp(STDIN_FILENO) != getpgrp();
  if (!in_background && arguments.script != "-") options.input_fd = STDIN_FILENO;
  return options;
}

/// Tries first and asks about the image afterwards, which spares every other run a call to the engine.
Result with_default_image(const Options& options, const std::function<Result()>& run) {
  try {
    return run();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::image_unusable) throw;
    try {
      if (!build_default_image_if_missing(options)) throw;
    } catch (const Error& failure) {
      if (!options.cancel.cancelled() || failure.kind() == ErrorKind::cleanup_failed) throw;
    }
  }
  return run();
}

int run_script(const RunArguments& arguments) {
  const bool notebook = !arguments.code && names_a_notebook(arguments.script);
  if (notebook && arguments.server.given())
    throw Error(ErrorKind::invalid_input,
                "a notebook can't run on a server: pass --server '' to run it here");
  const Job script = notebook ? Job() : load_script(arguments);
  const auto cells = notebook ? read_notebook(arguments.script) : std::vector<std::string>();
  Options options = complete_options(arguments);
  options.cancel = cancel_on_interrupt();
  ScriptOutput out(STDOUT_FILENO);
  ScriptOutput err(STDERR_FILENO);
  if (!arguments.json) {
    options.keep_output = false;
    options.merge_output = outputs_are_one();
    options.on_out = [&](std::string_view bytes) { out.write(bytes); };
    options.on_err = [&](std::string_view bytes) { err.write(bytes); };
  }
  // A server's image is out of sight.
  HeaderHint hint(arguments.script, arguments.server.given() ? "" : script.code, options);
  const auto run_here = [&] {
    return notebook ? run_notebook(cells, options)
                    : run_job(options.job(script), options.container(), options.handles());
  };
  const Result result = arguments.server.given() ? arguments.server.run(script, options)
                                                 : with_default_image(options, run_here);
  out.finish();
  err.finish();
  if (arguments.json) {
    write_json(std::cout, result);
    std::cout << '\n';
    flush_stdout();
  }
  auto remarks =
      remarks_on(result, options, arguments.json ? result.err : (options.merge_output ? out : err).tail());
  hint.add_to(remarks);
  const bool tabled = result.report && !arguments.json;
  if ((tabled || !remarks.empty()) &&
      (out.leaves_line_open(options.merge_output) || err.leaves_line_open(true)))
    print("\n", STDERR_FILENO);
  if (tabled) print(report_table(*result.report), STDERR_FILENO);
  for (const std::string& remark : remarks) say(remark);
  if (result.outcome != Outcome::cancelled && !arguments.fail_on.empty() &&
      !result.report->clear_of(arguments.fail_on)) {
    const bool tried = !Report{result.report->events}.clear_of(arguments.fail_on);
    say(tried ? "failed, since the script tried something that --fail-on names"
              : "failed, since --fail-on needs a complete report");
    return 123;
  }
  return exit_code_for(result);
}

void add_file_caps(CLI::App& command, Options& options) {
  for (CLI::Option* flag : {
           command.add_option("--max-files", options.max_files, "How many files may come back [1000]")
               ->type_name("N"),
           add_size_flag(
               command, "--max-files-size", [&](Size size) { options.max_files_size = size; },
               "How much they may hold together [--tmp-size]"),
       }) {
    flag->group("Files");
  }
}

}  // namespace

void add_run(CLI::App& program, int& exit_code, const std::vector<std::string>& script_args) {
  const auto arguments = std::make_shared<RunArguments>();
  arguments->options.args = script_args;
  CLI::App& command = *program.add_subcommand("run", "Run one script in a new container");
  command.add_option("script", arguments->script, "A Python file, a notebook, or - for code on stdin")
      ->type_name("FILE");
  command
      .add_option_function<std::string>(
          "-c", [arguments](const std::string& code) { arguments->code = code; }, "Run this code instead")
      ->type_name("CODE");
  add_env_flag(command, arguments->options.env);
  command.add_flag("--json", arguments->json,
                   "Print the result, with the script's output, as one JSON object");
  arguments->server.add_to(command);
  add_observe_flags(command, arguments->options, arguments->fail_on);
  add_sandbox_flags(command, arguments->options);
  add_cpu_time_flag(command, arguments->options);
  add_file_flags(command, arguments->options);
  add_file_caps(command, arguments->options);
  command.footer(run_footer);
  command.callback([arguments, &exit_code] { exit_code = run_script(*arguments); });
}

}  // namespace husk::cli
