// Checks a caller's settings before anything is started.
#include "run/checks.hpp"

#include <fmt/format.h>
#include <husk/container.hpp>
#include <husk/error.hpp>
#include <husk/job.hpp>

#include "engine/driver.hpp"
#include "files/names.hpp"
#include "run/script.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk {
namespace {

constexpr Size least_memory = MiB(32);
constexpr Size least_tmp = MiB(1);
constexpr Size largest_size = GiB(16384);
constexpr int least_pids = 8;  // The runtime's own start-up needs a few threads.
constexpr int most_pids = 100'000;
constexpr Seconds longest = std::chrono::hours(24 * 30);
constexpr Size longest_word = KiB(120);  // Linux takes 128 KiB for one.

template <class... Args>
void require(bool holds, fmt::format_string<Args...> message, Args&&... args) {
  if (!holds) throw Error(ErrorKind::invalid_input, fmt::format(message, std::forward<Args>(args)...));
}

/// Python judges the characters beyond ASCII.
bool is_dotted_name(std::string_view name) {
  char before = '.';
  for (const char byte : text::lower(name)) {
    const bool letter =
        (byte >= 'a' && byte <= 'z') || byte == '_' || static_cast<unsigned char>(byte) >= 0x80;
    if (!letter && (before == '.' || (byte != '.' && (byte < '0' || byte > '9')))) return false;
    before = byte;
  }
  return before != '.' && name.size() <= 1024 && text::is_utf8(name);
}

}  // namespace

void run::check_duration(Seconds duration, std::string_view name) {
  require(duration.count() > 0 && duration <= longest, "{} is {:g} s: give more than 0 and at most 30 days",
          term(name), duration.count());
}

void run::check_words(const std::vector<std::string>& words, std::string_view name, Size all_words) {
  std::size_t total = 0;
  for (const std::string& word : words) {
    require(word.find('\0') == std::string::npos, "{} can't hold a NUL byte, as {} does", term(name),
            text::quote(word));
    total += word.size() + 8;
    require(word.size() <= longest_word.bytes && total <= all_words.bytes,
            "{} may hold {} in each and {} together: pass more as stdin or as a file", term(name),
            to_string(longest_word), to_string(all_words));
  }
}

void ContainerOptions::check() const {
  engine::check_image_name(image);
  require(text::printable(runtime) == runtime, "{} {} isn't a runtime's name", term("runtime"),
          text::quote(runtime));
  require(kubernetes_namespace.size() <= 63 &&
              kubernetes_namespace.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") ==
                  std::string::npos,
          "{} {} isn't a namespace's name: give up to 63 small letters, digits and hyphens",
          term("kubernetes_namespace"), text::quote(kubernetes_namespace));
  require(memory >= least_memory && memory <= largest_size,
          "{} is {}: give from {}, which Python needs to start, to {}", term("memory"), to_string(memory),
          to_string(least_memory), to_string(largest_size));
  require(cpus >= 0.01 && cpus <= 4096, "{} is {:g}: give from 0.01 to the number of the host's CPUs",
          term("cpus"), cpus);
  require(pids >= least_pids && pids <= most_pids, "{} is {}: give from {} to {}", term("pids"), pids,
          least_pids, most_pids);
  require(tmp_size >= least_tmp, "{} is {}: give at least {}", term("tmp_size"), to_string(tmp_size),
          to_string(least_tmp));
  require(tmp_size < memory, "{} ({}) must be below {} ({}), since files in /tmp count as memory",
          term("tmp_size"), to_string(tmp_size), term("memory"), to_string(memory));
  run::check_duration(start_timeout, "start_timeout");
}

void Job::check() const {
  run::check_duration(timeout, "timeout");
  if (cpu_time) run::check_duration(*cpu_time, "cpu_time");
  require(max_output.bytes > 0, "{} is 0: give more, such as 8 MiB", term("max_output"));
  require(max_files >= 0, "{} is {}: give 0 or more", term("max_files"), max_files);
  require(max_files_size.value_or(Size()) <= largest_size, "{} can be at most {}", term("max_files_size"),
          to_string(largest_size));
  require(files::stays_beneath(name) && !text::contains(name, "/"),
          "{} is {}: give a file's name, with no folder", term("name"), text::quote(name));
  run::check_source(*this);
  if (call) {
    require(is_dotted_name(*call),
            "can't call {}: give only a function's name, such as add or Solution.twoSum", text::quote(*call));
    require(!test, "a job has either {} or {}: make two of it", term("call"), term("test"));
  }
  run::check_words(args, "args");
  std::vector<std::string> entries;
  for (const auto& [variable, value] : env) {
    require(!variable.empty() && !text::contains(variable, "="), "{} isn't a variable's name, in {}",
            text::quote(variable), term("env"));
    entries.push_back(fmt::format("{}={}", variable, value));
  }
  run::check_words(entries, "env");
}

}  // namespace husk
