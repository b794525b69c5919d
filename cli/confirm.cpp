#include <unistd.h>

#include <fmt/format.h>
#include <husk/audit/confirm.hpp>

#include <algorithm>
#include <iostream>

#include "commands.hpp"
#include "console.hpp"
#include "fail_on.hpp"
#include "interrupt.hpp"
#include "json/syntax.hpp"
#include "process/run.hpp"
#include "process/whole_file.hpp"
#include "progress_bar.hpp"
#include "sandbox_flags.hpp"
#include "text/printable.hpp"
#include "text/terminal.hpp"

namespace husk::cli {
namespace {

namespace fs = std::filesystem;
using process::read_whole;

struct Arguments {
  std::string repo;
  std::optional<std::string> findings;
  std::optional<std::string> patch;
  std::optional<std::string> patch_command;
  audit::ConfirmOptions options;
  FailOn fail_on;
  bool json = false;
  bool sarif = false;
  bool markdown = false;
  bool diff = false;
};

/// The finding reaches the user's command only on stdin, so no text of the repo's is ever parsed by its
/// shell.
std::string ask_command(const Arguments& arguments, const audit::SettledFinding& finding) {
  const fs::path repo = fs::absolute(arguments.repo);
  const std::string source =
      read_whole(repo / finding.suspect.location.path, max_source_size, "the flagged file");
  const json::Object object{
      {"repo", repo.string()}, {"finding", json::parse(to_json(finding))}, {"source", json::View{source}}};
  const std::string request = json::to_text(object) + "\n";
  const process::Finished finished = process::run({.argv = {"/bin/sh", "-c", *arguments.patch_command}},
                                                  {.timeout = std::chrono::minutes(10),
                                                   .input = process::input_of(request),
                                                   .cancel = arguments.options.sandbox.cancel});
  if (finished.ok()) return finished.out;
  throw Error(ErrorKind::invalid_input,
              finished.killed ? "--patch-command took over 10 minutes"
                              : fmt::format("--patch-command exited with {}: {}", finished.status.value_or(1),
                                            text::excerpt(finished.err)));
}

std::string render(const Arguments& arguments, const audit::ConfirmReport& report) {
  if (arguments.json) return to_json(report);
  if (arguments.sarif) return to_sarif(report);
  if (arguments.markdown) return to_markdown(report);
  if (!arguments.diff) return to_text(report);
  const audit::CombinedPatch combined = combine_patches(arguments.repo, report);
  for (const audit::SettledFinding& finding : report.findings) {
    const audit::Location& at = finding.suspect.location;
    if (finding.patch && finding.patch->status != audit::PatchStatus::validated)
      say(fmt::format("{}:{} has no validated patch: {}", at.path, at.line, finding.patch->reason));
  }
  for (const audit::Location& at : combined.left_out)
    say(fmt::format("the patch for {}:{} clashes with another: apply these, and run again", at.path,
                    at.line));
  if (isatty(STDOUT_FILENO) == 0) return combined.diff;
  text::TerminalFilter filter(false);
  const std::string shown = filter.feed(combined.diff);
  return shown + filter.finish();
}

int run_confirm(Arguments arguments) {
  audit::ConfirmOptions& options = arguments.options;
  std::vector<audit::SkippedSource> skipped;
  if (arguments.findings == "-") {
    options.findings =
        audit::parse_findings(read_whole(std::cin, audit::max_findings_size, "stdin"), &skipped);
  } else if (arguments.findings) {
    options.findings = audit::read_findings(*arguments.findings, &skipped);
  }
  if (arguments.patch) {
    options.propose_patch = [diff = read_whole(*arguments.patch, audit::max_patch_size, "the patch")](
                                const auto&) { return diff; };
  } else if (arguments.patch_command) {
    options.propose_patch = [&](const audit::SettledFinding& finding) {
      return ask_command(arguments, finding);
    };
  }
  options.fix |= arguments.diff || options.propose_patch;
  options.sandbox.cancel = cancel_on_interrupt();
  build_default_image_if_missing(options.sandbox);
  ProgressBar bar("findings");
  options.on_progress = [&](std::size_t done, std::size_t total) {
    bar.show({.done = done, .total = total});
  };
  audit::ConfirmReport report = audit::confirm(arguments.repo, options);
  bar.erase();
  if (report.cancelled) return interrupted_exit_code();
  if (options.findings) report.skipped = std::move(skipped);
  print(render(arguments, report));
  const auto count = [&](audit::Conclusion verdict) {
    return std::ranges::count_if(report.findings, [&](const audit::SettledFinding& finding) {
      return finding.verdict == verdict && finding.suspect.weakness != audit::Weakness::other;
    });
  };
  return arguments.fail_on.exit_code(
      {count(audit::Conclusion::confirmed), count(audit::Conclusion::uncertain), true}, report.skipped);
}

}  // namespace

void add_confirm(CLI::App& program, int& exit_code) {
  const auto arguments = std::make_shared<Arguments>();
  audit::ConfirmOptions& options = arguments->options;
  CLI::App& command =
      *program.add_subcommand("confirm", "Settle scanners' findings by running the code, and prove fixes");
  command.add_option("--repo", arguments->repo, "The checkout. A copy of it runs in the sandbox")
      ->required()
      ->type_name("DIR");
  command
      .add_option("--findings", arguments->findings,
                  "From Semgrep, Bandit or husk scan, or SARIF; - is stdin [a scan of the repo]")
      ->type_name("FILE");
  command
      .add_option_function<std::string>(
          "--setup", [&options](const std::string& file) { options.setup = file; },
          "Python that runs in the sandbox first, to supply state")
      ->type_name("FILE");
  command.add_flag("--fix", options.fix, "Propose a patch for each confirmed finding, and validate it");
  CLI::Option* const patch =
      command.add_option("--patch", arguments->patch, "Validate this diff instead")->type_name("FILE");
  command
      .add_option("--patch-command", arguments->patch_command,
                  "Validate the diff that this prints, given the finding on stdin")
      ->excludes(patch)
      ->type_name("CMD");
  CLI::Option* const json = command.add_flag("--json", arguments->json, "Print one JSON object");
  CLI::Option* const sarif =
      command.add_flag("--sarif", arguments->sarif, "Print SARIF 2.1.0")->excludes(json);
  CLI::Option* const markdown =
      command.add_flag("--markdown", arguments->markdown, "Print Markdown")->excludes(json, sarif);
  command.add_flag("--diff", arguments->diff, "Fix, and print only the validated patches, for git apply")
      ->excludes(json, sarif, markdown);
  arguments->fail_on.add_to(command, "confirmed");
  command
      .add_option_function<int>(
          "--jobs", [&options](int jobs) { options.jobs = jobs; },
          "Findings that run at once [the cores, up to 8]")
      ->type_name("N");
  add_env_flag(command, options.sandbox.env);
  add_sandbox_flags(command, options.sandbox);
  command.get_option("--timeout")
      ->description(
          fmt::format("Wall time for each finding: seconds, or 2m [{:g}]", options.sandbox.timeout.count()));
  command.get_option("--memory")->description("Memory, with no swap [sized to the repo]");
  command.get_option("--tmp-size")->description("/tmp, which holds the repo's copy [sized to the repo]");
  command.footer(
      "A finding is confirmed, not_reproduced or uncertain. The exit code is 0 only if all in husk's\n"
      "classes are not_reproduced, and no file that could matter was skipped.\n"
      "The checkout is never "
      "changed.\n\n"
      "Examples:\n"
      "  husk image build app -r requirements.txt\n"
      "  husk confirm --repo . --findings bandit.json --image app --fix\n"
      "  husk confirm --repo . --image app --diff | git apply");
  command.callback([arguments, &exit_code] { exit_code = run_confirm(*arguments); });
}

}  // namespace husk::cli
