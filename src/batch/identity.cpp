#include "batch/identity.hpp"

#include <fcntl.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "judge/verdict.hpp"
#include "text/fnv.hpp"

namespace husk::batch {
namespace {

using text::fnv;

using Texts = std::map<std::string, std::string>;

class Digest {
 public:
  void add(std::string_view key, std::string_view value) {
    hash_ = fnv(value, fnv(fmt::format("{} {} ", key, value.size()), hash_));
  }

  void add_if_set(std::string_view key, const std::optional<std::string>& value) {
    if (value) add(key, *value);
  }

  void add_if_set(std::string_view key, const std::optional<Seconds>& span) {
    if (span) add(key, fmt::format("{:.6f}", span->count()));
  }

  void add_each(std::string_view key, const std::vector<std::string>& values) {
    for (const std::string& value : values) add(key, value);
  }

  void add_each(std::string_view key, const Texts& map) {
    for (const auto& [name, value] : map) {
      add(key, name);
      add(key, value);
    }
  }

  [[nodiscard]] std::string hex() const { return fmt::format("{:016x}", hash_); }

 private:
  std::uint64_t hash_ = text::fnv_start;
};

void add_case(Digest& sum, const Case& one, std::size_t index) {
  sum.add("case", judge::id_of(one, index));
  sum.add_if_set("stdin", one.input);
  sum.add_each("args", one.args);
  sum.add_if_set("expect_stdout", one.expect_stdout);
  sum.add_if_set("call", one.call);
  sum.add_if_set("arguments", one.arguments);
  sum.add_if_set("expect", one.expect);
}

std::string digest(std::string_view id, const BatchJob& job) {
  Digest sum;
  sum.add("id", id);
  if (job.script) {
    const Job script = Job::from_file(*job.script);
    sum.add("script", script.name);
    sum.add("code", script.code);
  } else {
    sum.add("code", job.code);
  }
  sum.add_if_set("stdin", job.input);
  sum.add_each("args", job.args);
  sum.add_each("env", job.env);
  sum.add_each("files", job.files);
  sum.add_if_set("timeout_s", job.timeout);
  sum.add_if_set("test", job.test);
  sum.add_if_set("expect_stdout", job.expect_stdout);
  for (std::size_t index = 0; index < job.cases.size(); ++index) add_case(sum, job.cases[index], index);
  if (job.compare) sum.add("compare", job.compare == Compare::tokens ? "tokens" : "lines");
  if (job.tolerance) sum.add("tolerance", fmt::format("{:.16e}", *job.tolerance));
  sum.add_if_set("checker", job.checker);
  if (job.fail_fast) sum.add("fail_fast", "true");
  sum.add_if_set("cpu_time_s", job.cpu_time);
  if (job.memory) sum.add("memory", std::to_string(job.memory->bytes));
  if (job.collect_files) sum.add("collect_files", "true");
  return sum.hex();
}

/// As a flag takes it, and with nothing rounded.
std::string spell(Size size) {
  std::size_t unit = 0;
  constexpr std::string_view units = "bkmg";
  for (; unit + 1 < units.size() && size.bytes >= 1024 && size.bytes % 1024 == 0; ++unit) size.bytes /= 1024;
  return fmt::format("{}{}", size.bytes, units[unit]);
}

}  // namespace

Settings settings_of(const BatchOptions& options) {
  const Options& each = options.each;
  const ContainerOptions spec = each.container();
  std::vector<std::string_view> categories;
  categories.reserve(options.fail_on.size());
  for (const Category category : options.fail_on) categories.push_back(to_string(category));
  std::ranges::sort(categories);
  constexpr std::string_view usual_tag = ":latest";
  const std::size_t tag_size = spec.image.ends_with(usual_tag) ? usual_tag.size() : 0;
  Settings settings{{"image", spec.image.substr(0, spec.image.size() - tag_size)},
                    {"timeout", fmt::format("{:.9g}", each.timeout.count())},
                    {"memory", spell(spec.memory)},
                    {"cpus", fmt::format("{:.9g}", spec.cpus)},
                    {"pids", std::to_string(spec.pids)},
                    {"tmp-size", spell(spec.tmp_size)},
                    {"max-output", spell(each.max_output)},
                    // Only a digest, since the values may be private.
                    {"env", each.env.empty() ? "" : digest("", {.env = each.env})},
                    {"fail-on", fmt::format("{}", fmt::join(categories, ","))}};
  if (each.cpu_time) settings["cpu-time"] = fmt::format("{:.9g}", each.cpu_time->count());
  return settings;
}

void add_digest(Entry& entry) {
  if (entry.report.error) return;
  try {
    entry.report.digest = digest(entry.report.id, entry.job);
  } catch (const Error& error) {
    entry.report.error = error;
  }
}

std::optional<std::size_t> SeenIds::add(std::string_view id, std::size_t line) {
  const auto [place, is_new] = lines_.emplace(fnv(id), line);
  return is_new ? std::nullopt : std::optional(place->second);
}

}  // namespace husk::batch
