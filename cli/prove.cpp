#include <husk/prove.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>

#include "commands.hpp"
#include "console.hpp"
#include "interrupt.hpp"
#include "process/descriptor.hpp"
#include "sandbox_flags.hpp"
#include "text/json.hpp"
#include "text/junit.hpp"
#include "text/printable.hpp"

namespace husk::cli {
namespace {

struct ProveArguments {
  Options options;
  bool json = false;
  std::string junit;
};

std::size_t count(const Proof& proof, std::optional<bool> held) {
  return static_cast<std::size_t>(std::ranges::count(proof.claims, held, &Claim::held));
}

std::string as_table(const Proof& proof) {
  std::string table;
  for (const Claim& claim : proof.claims) {
    const char* const verdict = !claim.held ? "UNCHECKED" : *claim.held ? "held" : "FAILED";
    table += fmt::format("{:9}  {:11}  {}\n{:24}seen: {}\n", verdict, claim.id, claim.statement, "",
                         claim.evidence);
    if (!claim.remedy.empty()) table += fmt::format("{:24}remedy: {}\n", "", claim.remedy);
  }
  table += fmt::format("\n{} of {} claims held. These limits always apply:\n", count(proof, true),
                       proof.claims.size());
  for (const std::string_view limit : standing_limits()) table += fmt::format("- {}\n", limit);
  return table;
}

std::string as_json(const Proof& proof) {
  using text::json_string;
  std::vector<std::string> claims(proof.claims.size());
  std::ranges::transform(proof.claims, claims.begin(), [](const Claim& claim) {
    return fmt::format(R"({{"id": {}, "statement": {}, "held": {}, "evidence": {}, "remedy": {}}})",
                       json_string(claim.id), json_string(claim.statement),
                       !claim.held   ? "null"
                       : *claim.held ? "true"
                                     : "false",
                       json_string(claim.evidence),
                       claim.remedy.empty() ? "null" : json_string(claim.remedy));
  });
  std::vector<std::string> limits(standing_limits().size());
  std::ranges::transform(standing_limits(), limits.begin(), json_string);
  return fmt::format("{{\"claims\": [{}], \"limits\": [{}]}}\n", fmt::join(claims, ", "),
                     fmt::join(limits, ", "));
}

void write_junit(const Proof& proof, const std::string& path) {
  using Status = text::JunitCase::Status;
  std::ofstream file(path);
  file << text::junit_head("husk prove", proof.claims.size(), count(proof, false),
                           count(proof, std::nullopt));
  for (const Claim& claim : proof.claims) {
    const Status status = !claim.held ? Status::error : *claim.held ? Status::passed : Status::failure;
    file << text::junit_case("husk prove", {claim.id, status, claim.evidence, claim.remedy});
  }
  if (!(file << text::junit_tail).flush()) {
    throw Error(ErrorKind::invalid_input,
                fmt::format("--junit: can't write {}: {}", text::quote(path), process::last_error()));
  }
}

int run_proof(ProveArguments arguments) {
  arguments.options.cancel = cancel_on_interrupt();
  build_default_image_if_missing(arguments.options);
  const Proof proof = prove(arguments.options);
  if (arguments.options.cancel.cancelled()) return interrupted_exit_code();
  if (!arguments.junit.empty()) write_junit(proof, arguments.junit);
  print(arguments.json ? as_json(proof) : as_table(proof));
  return proof.held() ? 0 : 1;
}

}  // namespace

void add_prove(CLI::App& program, int& exit_code) {
  const auto arguments = std::make_shared<ProveArguments>();
  CLI::App& command =
      *program.add_subcommand("prove", "Attack the sandbox on this host, and say which claims hold");
  command.add_flag("--json", arguments->json, "Print one JSON object");
  command.add_option("--junit", arguments->junit, "Also write a JUnit XML report")->type_name("FILE");
  add_sandbox_flags(command, arguments->options);
  command.footer(
      "The attacks run under small limits of their own, and each may take --timeout. The other\n"
      "limits are checked by their effective values. Exits with 1 unless every claim held.\n\n"
      "Examples:\n"
      "  husk prove\n"
      "  husk prove --runtime runsc --memory 1g --junit proof.xml");
  command.callback([arguments, &exit_code] { exit_code = run_proof(*arguments); });
}

}  // namespace husk::cli
