#include <husk/prove.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "engine/docker/client.hpp"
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

/// Labels the proof's containers. Removing them is a claim under test, so it isn't relied on.
class Containers {
 public:
  explicit Containers(Engine engine)
      : engine_(engine), label_("husk.proof=" + engine::new_container_name()) {}

  [[nodiscard]] run::Seam seam() const {
    return {.edit_guards = [label = label_](std::vector<engine::Guard>& guards) {
      guards.push_back({"proof", {"--label", label}});
    }};
  }

  void remove_leftovers() const {
    const auto listing =
        engine::ask(engine_, {"ps", "--all", "--filter=label=" + label_, "--format={{.Names}}"});
    for (const std::string_view name : text::split(listing.out, "\n"))
      engine::remove_container(engine_, std::string(name));
    engine::sweep_leftovers(engine_);
  }

 private:
  Engine engine_;
  std::string label_;
};

/// The check from inside, under the caller's own limits.
Findings survey(const Options& options, const run::Seam& seam) {
  run::Sandbox sandbox(run::container_spec(options), options.start_timeout, seam);
  Findings findings;
  try {
    findings = sandbox.survey([] { return false; });
  } catch (const Error& error) {
    // The engine refused the container itself, and the message quotes the guard's name.
    if (error.kind() != ErrorKind::guard_missing) sandbox.remove_and_throw(error);
    for (const char* guard : {"cpus", "memory", "swap", "pids"}) {
      if (!text::contains(error.what(), fmt::format("'{}'", guard))) continue;
      findings.push_back({guard, false, "the engine refused the limit", error.what()});
    }
    if (findings.empty()) sandbox.remove_and_throw(error);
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

void attack_all(Proof& proof, const Options& options, const run::Seam& seam) {
  const proof::LoopbackListener listener;
  const auto detonate = [&](std::string_view code, const Options& limits) {
    return run::detonate(run::script_from_code(code), limits, seam);
  };
  const proof::Trial trial{options, detonate, listener.target()};
  process::in_parallel(proof.claims.size(), at_once,
                       [&](std::size_t i) { attack(proof.claims[i], proof::definitions()[i], trial); });
}

}  // namespace

bool Proof::held() const {
  return !claims.empty() &&
         std::ranges::all_of(claims, [](const Claim& claim) { return claim.held == true; });
}

Proof prove(const Options& options) {
  run::check_job_options(options);
  const Containers containers(options.engine.value_or(Engine::docker));
  const Findings findings = survey(options, containers.seam());

  Proof proof;
  for (const proof::Definition& definition : proof::definitions())
    proof.claims.push_back(from_findings(definition, findings));
  if (std::ranges::all_of(findings, &engine::Finding::held)) {
    attack_all(proof, options, containers.seam());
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
  containers.remove_leftovers();
  return proof;
}

const std::vector<std::string_view>& standing_limits() {
  static const std::vector<std::string_view> limits{
      "The kernel is shared: a kernel exploit escapes a container. gVisor (--runtime runsc) narrows that.",
      "Side channels, such as timing and caches, stay open, and /proc tells some facts about the host.",
      "Packages that you put in an image run with the script. husk doesn't vet their supply chain.",
      "husk needs access to an engine, and access to a rootful engine is as good as root on its host.",
  };
  return limits;
}

}  // namespace husk
