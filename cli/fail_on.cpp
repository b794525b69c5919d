#include "fail_on.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "console.hpp"
#include "outline.hpp"
#include "text/printable.hpp"

namespace husk::cli {

void FailOn::add_to(CLI::App& command, const std::string& worst) {
  worst_ = worst;
  const std::vector<std::string> choices{worst, "uncertain", "skipped", "never"};
  const std::string help =
      fmt::format("Exit with 1 only on: {}, uncertain (or worse), skipped, never", worst);
  offer(command.add_option("--fail-on", words_, help), choices)
      ->allow_extra_args(false)
      ->delimiter(',')
      ->check(CLI::IsMember(choices).description(""))
      ->type_name("A,B");
}

int FailOn::exit_code(const Counts& counts, const std::vector<audit::SkippedSource>& skipped) const {
  const bool usual = words_.empty();
  const auto has = [&](std::string_view word) { return std::ranges::find(words_, word) != words_.end(); };
  if (counts.worst > 0 && (usual || has(worst_) || has("uncertain"))) return 1;
  const auto unread = std::ranges::find_if(
      skipped, [&](const audit::SkippedSource& file) { return usual ? file.could_matter : has("skipped"); });
  if (unread != skipped.end()) {
    say(fmt::format("exiting with 1, since {} was skipped: {}", text::quote(unread->path),
                    text::printable(unread->reason)));
    return 1;
  }
  if (counts.uncertain == 0 || !(usual ? counts.uncertain_is_usual : has("uncertain"))) return 0;
  say(fmt::format("exiting with 1, since {} {} uncertain: see --fail-on", counts.uncertain,
                  counts.uncertain == 1 ? "verdict is" : "verdicts are"));
  return 1;
}

}  // namespace husk::cli
