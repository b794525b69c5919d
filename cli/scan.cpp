#include <husk/audit/scan.hpp>

#include <algorithm>

#include "commands.hpp"
#include "console.hpp"
#include "fail_on.hpp"
#include "interrupt.hpp"
#include "outline.hpp"
#include "sandbox_flags.hpp"

namespace husk::cli {
namespace {

using Words = std::vector<std::string>;

struct ScanArguments {
  Words paths;
  audit::ScanOptions options;
  Words only;
  FailOn fail_on;
  bool json = false;
  bool sarif = false;
};

bool has(const Words& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

int run_scan(ScanArguments arguments) {
  arguments.options.sandbox.cancel = cancel_on_interrupt();
  build_default_image_if_missing(arguments.options.sandbox);
  audit::ScanReport report = audit::scan({arguments.paths.begin(), arguments.paths.end()}, arguments.options);
  if (report.cancelled) return interrupted_exit_code();
  const auto count = [&](audit::Verdict verdict) {
    return std::ranges::count(report.sites, verdict, &audit::Site::verdict);
  };
  const FailOn::Counts counts{count(audit::Verdict::concatenated), count(audit::Verdict::uncertain)};
  if (!arguments.only.empty()) {
    std::erase_if(report.sites,
                  [&](const audit::Site& site) { return !has(arguments.only, to_string(site.verdict)); });
  }
  print(arguments.json ? to_json(report) : arguments.sarif ? to_sarif(report) : to_text(report));
  return arguments.fail_on.exit_code(counts, report.skipped);
}

}  // namespace

void add_scan(CLI::App& program, int& exit_code) {
  const auto arguments = std::make_shared<ScanArguments>();
  CLI::App& command = *program.add_subcommand("scan", "Find and classify the SQL calls in Python source");
  const auto add_list = [&](const std::string& name, Words& words, const std::string& help) {
    return command.add_option(name, words, help)->allow_extra_args(false);
  };
  command.add_option("paths", arguments->paths, "Files and folders")->required()->type_name("PATH");
  CLI::Option* const json = command.add_flag("--json", arguments->json, "Print one JSON object");
  command.add_flag("--sarif", arguments->sarif, "Print SARIF 2.1.0")->excludes(json);
  const Words verdicts{"concatenated", "uncertain", "parameterized"};
  offer(
      add_list("--only", arguments->only, "Show only these verdicts: concatenated, uncertain, parameterized"),
      verdicts)
      ->delimiter(',')
      ->check(CLI::IsMember(verdicts).description(""))
      ->type_name("A,B");
  arguments->fail_on.add_to(command, "concatenated");
  add_list("--exclude", arguments->options.exclude, "Leave out files and folders that match")
      ->type_name("GLOB");
  add_list("--sink", arguments->options.sinks, "Another call that takes SQL: NAME[:POSITION][:KEYWORD]")
      ->type_name("SINK");
  command
      .add_option_function<int>(
          "--jobs", [arguments](int jobs) { arguments->options.jobs = jobs; },
          "Containers that parse at once [the cores, up to 8]")
      ->type_name("N");
  add_sandbox_flags(command, arguments->options.sandbox);
  command.footer(
      "The source is parsed in the sandbox, under the limits, and never run. A verdict is about the\n"
      "SQL's shape, not about whether it can be exploited. '# husk: ignore' leaves a call out.\n"
      "The exit code is 1 if a site is concatenated, or a file that could matter was skipped.\n\n"
      "Examples:\n"
      "  husk scan . --only concatenated --exclude tests\n"
      "  husk scan . --sarif --fail-on never > husk.sarif");
  command.callback([arguments, &exit_code] { exit_code = run_scan(*arguments); });
}

}  // namespace husk::cli
