#include "batch/identity.hpp"

#include <fcntl.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "text/fnv.hpp"

namespace husk::batch {
namespace {

using text::fnv;

std::string digest(std::string_view id, const BatchJob& job) {
  std::uint64_t hash = text::fnv_start;
  const auto add = [&](std::string_view key, std::string_view value) {
    hash = fnv(value, fnv(fmt::format("{} {} ", key, value.size()), hash));
  };
  const auto add_map = [&](std::string_view key, const std::map<std::string, std::string>& map) {
    for (const auto& [name, value] : map) {
      add(key, name);
      add(key, value);
    }
  };
  add("id", id);
  if (job.script) {
    const Job script = Job::from_file(*job.script);
    add("script", script.name);
    add("code", script.code);
  } else {
    add("code", job.code);
  }
  if (job.input) add("stdin", *job.input);
  for (const std::string& arg : job.args) add("args", arg);
  add_map("env", job.env);
  add_map("files", job.files);
  if (job.timeout) add("timeout_s", fmt::format("{:.6f}", job.timeout->count()));
  if (job.test) add("test", *job.test);
  if (job.expect_stdout) add("expect_stdout", *job.expect_stdout);
  return fmt::format("{:016x}", hash);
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
  return {{"image", spec.image.substr(0, spec.image.size() - tag_size)},
          {"timeout", fmt::format("{:.9g}", each.timeout.count())},
          {"memory", spell(spec.memory)},
          {"cpus", fmt::format("{:.9g}", spec.cpus)},
          {"pids", std::to_string(spec.pids)},
          {"tmp-size", spell(spec.tmp_size)},
          {"max-output", spell(each.max_output)},
          // Only a digest, since the values may be private.
          {"env", each.env.empty() ? "" : digest("", {.env = each.env})},
          {"fail-on", fmt::format("{}", fmt::join(categories, ","))}};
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
