#include <husk/prove.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "process/parallel.hpp"
#include "prove/claims.hpp"
#include "prove/listener.hpp"
#include "run/sandbox.hpp"
#include "text/strings.hpp"

namespace husk {
namespace {

using Findings = std::vector<engine::Finding>;

constexpr int at_once = 3;
constexpr std::string_view general_remedy =
    "don't run untrusted code here until it holds: look for a wrapper, plug-in or engine setting that "
    "changes "
    "the flags of `run`, and try another runtime";

/// The check from inside, under the caller's own limits.
Findings survey(const ContainerOptions& container, const run::Overrides& marked) {
  run::Sandbox sandbox(engine::driver_for(container), container, marked);
  Findings findings;
  try {
    findings = sandbox.survey([] { return false; });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::guard_missing) {
      sandbox.remove(error);
      throw;
    }
    findings.push_back({error.subject(), false, "the engine refused the guard", error.what()});
  }
  sandbox.remove();
  return findings;
}

void append(std::string& list, std::string_view item) {
  if (!text::contains(list, item)) list += (list.empty() ? "" : "; ") + std::string(item);
}

/// A claim judged by the findings on its guards alone. It is left unchecked if there are none.
Claim from_findings(const proof::Definition& definition, const Findings& findings) {
  Claim claim{.id = std::string(definition.id), .statement = std::string(definition.statement)};
  for (const bool held : {false, true}) {
    for (const engine::Finding& finding : findings) {
      if (finding.held != held || std::ranges::count(definition.guards, finding.guard) == 0) continue;
      claim.held = held;
      append(claim.evidence, finding.seen);
      if (!held) append(claim.remedy, finding.remedy);
    }
    if (claim.held) break;
  }
  return claim;
}

void settle(Claim& claim, std::optional<bool> held, std::string evidence, std::string_view remedy) {
  claim.held = held;
  claim.evidence = std::move(evidence);
  claim.remedy = held == true ? "" : remedy;
}

void attack(Claim& claim, const proof::Definition& definition, const proof::Trial& trial) {
  try {
    const proof::Verdict verdict = definition.try_on(trial);
    settle(claim, verdict.held, verdict.evidence, general_remedy);
  } catch (const Error& error) {
    const bool refused = error.kind() == ErrorKind::guard_missing;
    settle(claim, refused ? std::optional(false) : std::nullopt, error.what(), general_remedy);
  }
  if (trial.where.cancel.cancelled()) settle(claim, std::nullopt, "the proof was cancelled", "run it again");
}

void attack_all(Proof& proof, const Options& options, const run::Overrides& marked) {
  const proof::LoopbackListener listener;
  const auto detonate = [&](std::string_view code, const Options& limits) {
    return run::detonate({.code = std::string(code)}, limits, marked);
  };
  const proof::Trial trial{options, detonate, listener.target(), [&] { return marked; }};
  process::in_parallel(proof.claims.size(), at_once,
                       [&](std::size_t i) { attack(proof.claims[i], proof::definitions()[i], trial); });
}

}  // namespace

bool Proof::held() const {
  return !claims.empty() &&
         std::ranges::all_of(claims, [](const Claim& claim) { return claim.held == true; });
}

Proof prove(const Options& options) {
  const ContainerOptions container = options.container();
  container.check();
  Job{.timeout = options.timeout}.check();
  // Removing containers is a claim under test, so the proof marks its own and doesn't rely on it.
  const run::Overrides marked{.group = engine::new_container_name()};
  const Findings findings = survey(container, marked);

  Proof proof;
  for (const proof::Definition& definition : proof::definitions())
    proof.claims.push_back(from_findings(definition, findings));
  if (std::ranges::all_of(findings, &engine::Finding::held)) {
    attack_all(proof, options, marked);
  } else {
    for (Claim& claim : proof.claims) {
      if (claim.held != false)
        settle(claim, std::nullopt, "husk runs nothing while a guard is missing",
               "mend the claim that failed");
    }
  }
  proof.claims.push_back(from_findings({"limits",
                                        "The limits that you chose are in force",
                                        {},
                                        {"memory", "swap", "cpus", "pids", "tmp"},
                                        nullptr},
                                       findings));
  const engine::Driver& driver = engine::driver_for(container);
  driver.remove_all(driver.members(marked.group));
  driver.sweep();
  return proof;
}

const std::vector<std::string_view>& standing_limits() {
  static const std::vector<std::string_view> limits{
      "The kernel is shared: a kernel exploit escapes a container. gVisor (the runtime runsc) narrows that.",
      "Side channels, such as timing and caches, stay open, and /proc tells some facts about the host.",
      "Packages that you put in an image run with the script. husk doesn't vet their supply chain.",
      "husk needs access to an engine, and access to a rootful engine is as good as root on its host.",
  };
  return limits;
}

}  // namespace husk
