#include "prove/trial.hpp"

#include <sys/socket.h>

#include <fmt/format.h>

#include <algorithm>

#include "process/descriptor.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::proof {

Options Trial::limits() const {
  ContainerOptions container = where.container();
  container.memory = MiB(128);
  container.cpus = 1;
  container.pids = traits().heavy ? 8 : 24;  // The process limit has to be met before the memory limit.
  container.tmp_size = MiB(8);
  Options options = Options::in(container);
  options.timeout = where.timeout;
  options.max_output = MiB(1);
  options.cancel = where.cancel;
  return options;
}

Result Trial::hold(std::string_view fixture, const std::function<void(std::string_view)>& meanwhile) const {
  const process::Connection input = process::connect_pair();
  std::string seen;
  Options options = limits();
  options.timeout *= 3;
  options.input_fd = input.ours.get();
  options.on_out = [&](std::string_view bytes) {
    if (seen.ends_with('\n')) return;
    seen += bytes;
    if (!seen.ends_with('\n')) return;
    meanwhile(seen);
    shutdown(input.theirs.get(), SHUT_WR);
  };
  return run(fixture, options);
}

std::string_view reported(std::string_view output, std::string_view key) {
  for (const std::string_view line : text::split(output, "\n")) {
    if (line.starts_with(key) && line.substr(key.size()).starts_with(": "))
      return line.substr(key.size() + 2);
  }
  return {};
}

std::string describe(const Result& result) {
  const auto complaints = text::split(result.err, "\n");
  return (result.exit_code ? fmt::format("exited with {}", *result.exit_code)
                           : std::string(to_string(result.outcome))) +
         (complaints.empty() ? "" : " and said " + text::quote(complaints.back()));
}

Verdict expect(const Result& result, const std::vector<Expectation>& expected, int exit_code) {
  const auto met = [&](const Expectation& one) {
    return text::contains(reported(result.out, one.key), one.part);
  };
  Verdict verdict{.held = result.exit_code == exit_code && std::ranges::all_of(expected, met)};
  // Keys with the same value are listed together: "a, b: denied; c: 1".
  std::vector<std::pair<std::string, std::string_view>> groups;
  for (const Expectation& one : expected) {
    if (!verdict.held && met(one)) continue;
    const std::string_view value = reported(result.out, one.key);
    if (groups.empty() || groups.back().second != value) {
      groups.emplace_back(one.key, value);
    } else {
      groups.back().first += fmt::format(", {}", one.key);
    }
  }
  if (result.exit_code != exit_code) verdict.evidence = "the fixture " + describe(result);
  for (const auto& [keys, value] : groups) {
    verdict.evidence += fmt::format("{}{}: {}", verdict.evidence.empty() ? "" : "; ", keys,
                                    value.empty() ? "not reported" : text::excerpt(value));
  }
  return verdict;
}

}  // namespace husk::proof
