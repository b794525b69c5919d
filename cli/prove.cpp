#include <husk/prove.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "commands.hpp"
#include "console.hpp"
#include "interrupt.hpp"
#include "json/syntax.hpp"
#include "sandbox_flags.hpp"
#include "text/junit.hpp"
#include "text/junit_file.hpp"

namespace husk::cli {
namespace {

constexpr const char* prove_suite = "husk prove";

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
  const auto claim_object = [](const Claim& claim) {
    return json::Object{{"id", claim.id},
                        {"statement", claim.statement},
                        {"held", claim.held},
                        {"evidence", claim.evidence},
                        {"remedy", json::or_null(claim.remedy)}};
  };
  return json::to_text(json::Object{{"claims", json::array_of(proof.claims, claim_object)},
                                    {"limits", json::array_of(standing_limits(), std::identity())}}) +
         "\n";
}

std::string as_junit(const Proof& proof) {
  using Status = text::JunitCase::Status;
  std::string xml =
      text::junit_head(prove_suite, proof.claims.size(), count(proof, false), count(proof, std::nullopt));
  for (const Claim& claim : proof.claims) {
    const Status status = !claim.held ? Status::error : *claim.held ? Status::passed : Status::failure;
    xml += text::junit_case(prove_suite, {claim.id, status, claim.evidence, claim.remedy});
  }
  return xml += text::junit_tail;
}

int run_proof(ProveArguments arguments) {
  arguments.options.cancel = cancel_on_interrupt();
  std::optional<text::JunitFile> junit;
  if (!arguments.junit.empty()) junit.emplace(arguments.junit, prove_suite);
  build_default_image_if_missing(arguments.options);
  const Proof proof = prove(arguments.options);
  if (arguments.options.cancel.cancelled()) return interrupted_exit_code();
  if (junit) junit->write([xml = as_junit(proof)]() mutable { return std::exchange(xml, ""); });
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
