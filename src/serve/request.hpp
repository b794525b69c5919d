// Reading a request's JSON, and holding it to the operator's limits. All of these throw invalid_input.
#pragma once

#include <husk/options.hpp>

#include "json/value.hpp"
#include "serve/http/server.hpp"

namespace husk::serve {

/// Each costs many times its text.
inline constexpr std::size_t max_json_values = 4'000'000;

[[noreturn]] void refuse(const std::string& why, std::string_view subject = {});

/// Takes the body out of the exchange. An empty one stands for {}.
json::Value take_object(http::Exchange& exchange);

/// `keys` are separated by spaces.
void allow_only(const json::Value& object, std::string_view keys);

/// Bytes under `key`, or under KEY_base64.
std::optional<std::string> take_bytes(json::Value& object, const std::string& key);

std::optional<int> integer_of(const json::Value& object, std::string_view key);

/// What a request asks for under `key`, or else the most that it may. `option` sets that.
template <class Limit>
Limit within(const std::optional<Limit>& asked, const Limit& most, std::string_view key,
             std::string_view option);

/// Runs a check of what a request has asked for, so that its complaint doesn't blame the server's flags.
void check_asked(const std::function<void()>& check);

/// The operator's options, with the lower "timeout_s", "cpu_time_s" and "max_output" that the object has.
Options lowered(Options most, json::Value& object);

}  // namespace husk::serve
