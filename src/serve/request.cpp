#include "serve/request.hpp"

#include <fmt/format.h>
#include <husk/error.hpp>

#include <algorithm>

#include "json/job.hpp"
#include "json/syntax.hpp"
#include "text/base64.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::serve {
namespace {

/// Or a little more: an empty array counts twice.
std::size_t count_values(std::string_view text) {
  std::size_t count = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (byte == '\\') ++at;
    if (byte == '"') in_string = !in_string;
    if (!in_string && (byte == ',' || byte == '[' || byte == '{')) ++count;
  }
  return count;
}

std::string spelled(Seconds span) {
  return fmt::format("{:g} s", span.count());
}

std::string spelled(Size size) {
  return to_string(size);
}

std::string spelled(double number) {
  return fmt::format("{:g}", number);
}

}  // namespace

void refuse(const std::string& why, std::string_view subject) {
  throw Error(ErrorKind::invalid_input, why, subject);
}

json::Value take_object(http::Exchange& exchange) {
  const std::string body = std::exchange(exchange.body, {});
  if (body.empty()) return json::Object();
  if (body.size() > max_json_values && count_values(body) > max_json_values)
    throw http::Refusal(413, fmt::format("the body is over the limit of {} JSON values", max_json_values));
  json::Value object;
  try {
    object = json::parse(body);
  } catch (const Error& error) {
    throw error.after("the body can't be read: ");
  }
  if (!object.is_object()) refuse(fmt::format("the body is a JSON {}: send an object", object.type_name()));
  return object;
}

void allow_only(const json::Value& object, std::string_view keys) {
  const auto known = text::split(keys, " ");
  for (const auto& [key, value] : *object.as<json::Object>()) {
    if (std::ranges::count(known, key) == 0)
      refuse(fmt::format("{} is unknown here; the keys are: {}", text::quote(key), keys));
  }
}

std::optional<std::string> take_bytes(json::Value& object, const std::string& key) {
  const auto encoded = json::take_data(object, key + "_base64");
  if (!encoded) return json::take_data(object, key);
  auto bytes = text::from_base64(*encoded);
  if (!bytes) refuse(fmt::format(R"("{}_base64" isn't base64)", key));
  return bytes;
}

std::optional<int> integer_of(const json::Value& object, std::string_view key) {
  if (object[key].is_null()) return std::nullopt;
  const auto* number = object[key].as<json::Number>();
  const auto integer = number != nullptr ? text::to_integer<int>(number->spelling) : std::nullopt;
  if (!integer) refuse(fmt::format(R"("{}" must be a whole number of up to 9 digits)", key));
  return integer;
}

template <class Limit>
Limit within(const std::optional<Limit>& asked, const Limit& most, std::string_view key,
             std::string_view option) {
  if (asked <= most) return asked.value_or(most);
  refuse(fmt::format(R"("{}" is {}, and this server allows {}: ask for less, or raise {})", key,
                     spelled(*asked), spelled(most), term(option)),
         key);
}

template Seconds within(const std::optional<Seconds>&, const Seconds&, std::string_view, std::string_view);
template Size within(const std::optional<Size>&, const Size&, std::string_view, std::string_view);
template double within(const std::optional<double>&, const double&, std::string_view, std::string_view);
template int within(const std::optional<int>&, const int&, std::string_view, std::string_view);

void check_asked(const std::function<void()>& check) {
  try {
    check();
  } catch (const Error& error) {
    throw error.worded([](std::string_view name) { return fmt::format("the request's {}", name); });
  }
}

Options lowered(Options most, json::Value& object) {
  most.timeout = within(json::seconds_of(object, "timeout_s"), most.timeout, "timeout_s", "timeout");
  most.max_output =
      within(json::take_size(object, "max_output"), most.max_output, "max_output", "max_output");
  if (const auto asked = json::seconds_of(object, "cpu_time_s"))
    most.cpu_time = within(asked, most.cpu_time.value_or(*asked), "cpu_time_s", "cpu_time");
  check_asked([&] { Job{.cpu_time = most.cpu_time, .max_output = most.max_output}.check(); });
  return most;
}

}  // namespace husk::serve
