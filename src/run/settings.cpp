#include "run/settings.hpp"

#include <fmt/format.h>
#include <husk/error.hpp>

#include <cmath>

#include "engine/docker/client.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::run {
namespace {

constexpr Size least_memory = MiB(32);
constexpr Size least_tmp = MiB(1);
constexpr Size largest_size = GiB(16384);
constexpr int least_pids = 8;  // The runtime's own start-up needs a few threads.
constexpr int most_pids = 100'000;
constexpr Seconds longest = std::chrono::hours(24 * 30);
constexpr Size longest_word = KiB(120);  // Linux takes 128 KiB for one.
constexpr Size all_words = KiB(400);

template <class... Args>
void require(bool holds, fmt::format_string<Args...> message, Args&&... args) {
  if (!holds) throw Error(ErrorKind::invalid_input, fmt::format(message, std::forward<Args>(args)...));
}

void check_duration(Seconds duration, std::string_view flag) {
  require(duration.count() > 0 && duration <= longest, "{} is {:g} s: give more than 0 and at most 30 days",
          flag, duration.count());
}

void check_words(const std::vector<std::string>& words, std::string_view what) {
  std::size_t total = 0;
  for (const std::string& word : words) {
    require(word.find('\0') == std::string::npos, "{} can't hold a NUL byte, as {} does", what,
            text::quote(word));
    total += word.size() + 8;
    require(word.size() <= longest_word.bytes && total <= all_words.bytes,
            "{} may be {} each and {} together: pass more as stdin or as a file", what,
            to_string(longest_word), to_string(all_words));
  }
}

}  // namespace

engine::Spec container_spec(const Options& options) {
  engine::Spec spec;
  spec.engine = options.engine.value_or(spec.engine);
  if (!options.image.empty()) spec.image = options.image;
  spec.runtime = options.runtime;
  spec.memory = options.memory.value_or(spec.memory);
  spec.cpus = options.cpus.value_or(spec.cpus);
  spec.pids = options.pids.value_or(spec.pids);
  spec.tmp_size = options.tmp_size.value_or(Size(spec.memory.bytes / 4));

  engine::check_image_name(spec.image);
  require(text::printable(spec.runtime) == spec.runtime, "--runtime {} isn't a runtime's name",
          text::quote(spec.runtime));
  require(spec.memory >= least_memory && spec.memory <= largest_size,
          "--memory is {}: give from {}, which Python needs to start, to {}", to_string(spec.memory),
          to_string(least_memory), to_string(largest_size));
  require(spec.cpus >= 0.01 && spec.cpus <= 4096,
          "--cpus is {:g}: give from 0.01 to the number of the host's CPUs", spec.cpus);
  require(spec.pids >= least_pids && spec.pids <= most_pids, "--pids is {}: give from {} to {}", spec.pids,
          least_pids, most_pids);
  require(spec.tmp_size >= least_tmp, "--tmp-size is {}: give at least {}", to_string(spec.tmp_size),
          to_string(least_tmp));
  require(spec.tmp_size < spec.memory,
          "--tmp-size ({}) must be below --memory ({}), since files in /tmp count as memory",
          to_string(spec.tmp_size), to_string(spec.memory));
  check_duration(options.start_timeout, "--start-timeout");
  return spec;
}

void check_job_options(const Options& options) {
  check_duration(options.timeout, "--timeout");
  require(options.max_output.bytes > 0, "--max-output is 0: give more, such as 8m");
  require(options.max_files >= 0, "--max-files is {}: give 0 or more", options.max_files);
  require(options.max_files_size.value_or(Size()) <= largest_size, "--max-files-size can be at most {}",
          to_string(largest_size));
  check_words(options.args, "the script's arguments");
  std::vector<std::string> entries;
  for (const auto& [name, value] : options.env) {
    require(!name.empty() && !text::contains(name, "="), "{} isn't a variable's name: write --env NAME=VALUE",
            text::quote(name));
    entries.push_back(fmt::format("{}={}", name, value));
  }
  check_words(entries, "environment variables");
}

std::vector<std::string> script_environment(const engine::Spec& spec,
                                            const std::map<std::string, std::string>& added) {
  std::map<std::string, std::string> env = added;
  env.insert({{"HOME", "/tmp/home"},
              {"USER", "nobody"},
              {"LANG", "C.UTF-8"},
              {"PYTHONUNBUFFERED", "1"},           // Output printed before a kill isn't lost.
              {"PYTHONDONTWRITEBYTECODE", "1"}});  // No __pycache__ among the returned files.
  // Libraries size their thread pools by the host's CPUs, which on a large host runs into the process limit.
  for (const char* name :
       {"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "PYTHON_CPU_COUNT"}) {
    env.emplace(name, fmt::format("{:.0f}", std::ceil(spec.cpus)));
  }
  std::vector<std::string> entries;
  entries.reserve(env.size());
  for (const auto& [name, value] : env) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

}  // namespace husk::run
