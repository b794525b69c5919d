#include "wire/messages.hpp"

#include "text/printable.hpp"

namespace husk::wire {
namespace {

Seconds from_microseconds(std::uint64_t count) {
  return Seconds(static_cast<double>(count) / 1e6);
}

std::string_view flag(bool set) {
  return set ? "1" : "0";
}

void add_each(Fields& fields, std::string_view key, const std::vector<std::string>& values) {
  for (const std::string& value : values) fields.add(key, value);
}

std::string in_hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string hex;
  for (const char byte : bytes)
    hex.append(
        {digits[static_cast<unsigned char>(byte) >> 4U], digits[static_cast<unsigned char>(byte) & 15U]});
  return hex;
}

}  // namespace

std::uint64_t microseconds(Seconds span) {
  return static_cast<std::uint64_t>(std::chrono::ceil<std::chrono::microseconds>(span).count());
}

Fields Survey::fields() const {
  Fields fields;
  add_each(fields.add("patience_us", microseconds(patience)), "path", paths);
  if (!confinement) return fields;
  fields.add("processes", std::to_string(confinement->processes));
  fields.add("open_files", std::to_string(confinement->open_files));
  for (const auto& [machine, program] : confinement->filters)
    fields.add("filter_" + machine, in_hex(program));
  return fields;
}

Fields Prepare::fields() const {
  Fields fields;
  fields.add("script", script)
      .add("filter", in_hex(filter))
      .add("observe", flag(observe))
      .add("pooled", flag(pooled));
  fields.add("reuse", flag(reuse)).add("template", flag(from_template));
  add_each(fields, "env", env);
  add_each(fields, "preload", preload);
  return fields;
}

Fields Go::fields() const {
  Fields fields;
  fields.add("script", script).add("live", flag(live)).add("buffer", flag(buffer_output));
  fields.add("test", flag(test)).add("stdin_follows", flag(stdin_follows)).add("merge", flag(merge_output));
  fields.add("millicpus", static_cast<std::uint64_t>(cpus * 1000)).add("wall_us", microseconds(wall_limit));
  if (call) fields.add("function", *call);
  if (fair_limit) fields.add("fair_us", microseconds(*fair_limit));
  if (cpu_limit) fields.add("cpu_us", microseconds(*cpu_limit));
  add_each(fields, "arg", args);
  return fields;
}

Fields OpenSession::fields() const {
  Fields fields;
  fields.add("idle_us", microseconds(idle_limit)).add("lifetime_us", microseconds(lifetime));
  return fields.add("filter", in_hex(filter));
}

Exit::Exit(const Fields& fields)
    : status(fields.number("status")),
      stopped(fields.number("stopped") != 0),
      elapsed(from_microseconds(fields.number("elapsed_us"))),
      cpu_time(from_microseconds(fields.number("cpu_us"))),
      peak_memory(KiB(fields.number("peak_kib"))),
      oom_kills(fields.find_number("oom_kills")),
      thrashing(fields.find("thrashing") == "1"),
      test_state(fields.find("test_state").value_or("")),
      test_failure(text::printable(fields.find("test_failure").value_or("").substr(0, 500))) {
  if (const auto waited = fields.find_number("starved_us"))
    starved = std::min(from_microseconds(*waited), elapsed);
  const bool exited = status <= 0xff00 && (status & 0xffU) == 0;
  const bool signaled = status <= 0xff && (status & 0x7fU) >= 1 && (status & 0x7fU) <= 64;
  if (!exited && !signaled) reject("an impossible exit status");
}

}  // namespace husk::wire
