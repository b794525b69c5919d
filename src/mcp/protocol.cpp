#include "mcp/protocol.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <husk/version.hpp>

#include <algorithm>
#include <array>

#include "json/syntax.hpp"
#include "mcp/tool_result.hpp"
#include "text/printable.hpp"

namespace husk::mcp {
namespace {

using json::Object;
using json::Value;

constexpr std::string_view stateless_revision = "2026-07-28";
constexpr std::array<std::string_view, 4> handshake_revisions{"2025-11-25", "2025-06-18", "2025-03-26",
                                                              "2024-11-05"};
constexpr std::string_view batching_revision = "2025-03-26";
constexpr std::string_view linking_revision = "2025-06-18";  ///< The first with resource links.
constexpr std::size_t largest_batch = 100;
constexpr const char* revision_key = "io.modelcontextprotocol/protocolVersion";
constexpr const char* capabilities_key = "io.modelcontextprotocol/clientCapabilities";

enum class Code {
  parse_error = -32700,
  invalid_request = -32600,
  method_not_found = -32601,
  invalid_params = -32602,
  unsupported_revision = -32022,
};

struct Refusal {
  Code code;
  std::string message;
  Value data{};
};

/// Null for a value that is no id.
Value as_id(const Value& id) {
  const auto* number = id.as<json::Number>();
  return id.is_string() || (number != nullptr && number->is_integer()) ? id : Value();
}

bool same_id(const Value& first, const Value& second) {
  return json::to_text(first) == json::to_text(second);
}

Object server_info() {
  return {{"name", "husk"}, {"version", version()}};
}

json::Member capabilities() {
  return {"capabilities", Object{{"tools", Object()}}};
}

/// The description follows this process's flags, so nobody else may be served it from a cache.
Object caching() {
  return {{"ttlMs", 0}, {"cacheScope", "private"}};
}

json::Array supported_revisions() {
  json::Array revisions(handshake_revisions.begin(), handshake_revisions.end());
  revisions.emplace(revisions.begin(), stateless_revision);
  return revisions;
}

std::string result_response(const Value& id, Object result, bool stateless) {
  if (stateless) {
    json::append(result, {{"resultType", "complete"},
                          {"_meta", Object{{"io.modelcontextprotocol/serverInfo", server_info()}}}});
  }
  return json::to_text(Object{{"jsonrpc", "2.0"}, {"id", id}, {"result", std::move(result)}});
}

std::string error_response(const Value& id, const Refusal& refusal, std::string_view revision) {
  Object response{{"jsonrpc", "2.0"}};
  // For an id that couldn't be read JSON-RPC has null. From 2025-11-25 on, the schema has it left out
  // instead.
  if (!id.is_null() || (!revision.empty() && revision < "2025-11-25")) response.push_back({"id", id});
  Object error{{"code", static_cast<int>(refusal.code)}, {"message", refusal.message}};
  if (!refusal.data.is_null()) error.push_back({"data", refusal.data});
  response.push_back({"error", std::move(error)});
  return json::to_text(std::move(response));
}

Value parse(const Line& line) {
  if (line.too_long) {
    throw Refusal{Code::invalid_request,
                  fmt::format("the message is over the limit of {}: send less", to_string(max_message_size))};
  }
  try {
    Value message = json::parse(line.too_deep ? line.outline : line.text, json::Dialect::strict);
    if (!line.too_deep) return message;
  } catch (const Error&) {
    throw Refusal{Code::parse_error, "the line isn't valid JSON in UTF-8: send one message on each line"};
  }
  throw Refusal{Code::invalid_request, fmt::format("the message is nested over {} deep", max_nesting)};
}

Value id_of_refused(const Line& line) {
  try {
    std::string flaw;
    return as_id(json::parse(line.outline, json::Dialect::strict, &flaw)["id"]);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

void Protocol::accept(const Line& line) {
  Reply& reply = replies_.emplace_back();
  try {
    const Value message = parse(line);
    const auto* const parts = message.as<json::Array>();
    if (parts == nullptr) {
      accept_message(message, reply);
    } else if (revision_ != batching_revision || parts->empty() || parts->size() > largest_batch) {
      throw Refusal{Code::invalid_request, fmt::format("a batch needs revision {}, and from 1 to {} messages",
                                                       batching_revision, largest_batch)};
    } else {
      reply.batch = true;
      for (const Value& part : *parts) accept_message(part, reply);
    }
  } catch (const Refusal& refusal) {
    reply.answers.emplace_back().text = error_response(id_of_refused(line), refusal, revision_);
  }
}

void Protocol::accept_message(const Value& message, Reply& reply) {
  const auto has = [&](std::string_view key) { return message.find(key) != nullptr; };
  const bool well_formed = message["jsonrpc"].is("2.0") && message["method"].is_string();
  if (well_formed && !has("id")) {
    if (message["method"].is("notifications/cancelled")) withdraw(message);
    return;
  }
  // This server asks nothing. To answer a stray response could start an endless exchange of errors.
  if (!has("method") && (has("result") || has("error"))) return;

  Answer& answer = reply.answers.emplace_back();
  answer.id = as_id(message["id"]);
  try {
    if (!well_formed || answer.id.is_null()) {
      throw Refusal{Code::invalid_request,
                    R"(a request is an object with "jsonrpc": "2.0", a method, and a string or integer id)"};
    }
    if (std::ranges::any_of(open_calls(),
                            [&](Answer* call) { return same_id(call->id, answer.id) && !call->withdrawn; }))
      throw Refusal{Code::invalid_request, "a call with this id is still under way"};
    answer_request(message, answer);
  } catch (const Refusal& refusal) {
    answer.text = error_response(answer.id, refusal, revision_);
  }
}

void Protocol::answer_request(const Value& message, Answer& answer) {
  const std::string& method = *message["method"].as<std::string>();
  const Value& params = message["params"];
  if (!params.is_null() && !params.is_object()) throw Refusal{Code::invalid_params, "params isn't an object"};
  const bool stateless = is_stateless(method, params);
  Object result;
  if (method == "tools/call") {
    start_call(params, stateless, answer);
    return;
  }
  if (method == "tools/list") {
    if (!params["cursor"].is_null())
      throw Refusal{Code::invalid_params, "the cursor is unknown: the list has one page"};
    result = {{"tools", json::Array{tool_.description}}};
    if (stateless) json::append(result, caching());
  } else if (method == "server/discover") {
    result = {{"supportedVersions", supported_revisions()}, capabilities()};
    json::append(result, caching());
  } else if (method == "initialize") {
    result = initialize(params);
  } else if (method != "ping" || stateless) {
    throw Refusal{Code::method_not_found, "there is no method " + text::quote(method)};
  }
  answer.text = result_response(answer.id, std::move(result), stateless);
}

bool Protocol::is_stateless(std::string_view method, const Value& params) const {
  if (method == "initialize") return false;
  const Value& meta = params["_meta"];
  const Value& revision = meta[revision_key];
  if (revision.is_string() && !revision.is(stateless_revision) &&
      std::ranges::count(handshake_revisions, *revision.as<std::string>()) == 0) {
    throw Refusal{Code::unsupported_revision, "Unsupported protocol version",
                  Object{{"supported", supported_revisions()}, {"requested", revision}}};
  }
  const bool stateless = method == "server/discover" || revision.is(stateless_revision);
  if (stateless ? !revision.is_string() || !meta[capabilities_key].is_object()
                : revision_.empty() && method != "ping") {
    throw Refusal{Code::invalid_params,
                  fmt::format("_meta needs {} ({}) and {}; earlier revisions start with initialize",
                              revision_key, stateless_revision, capabilities_key)};
  }
  return stateless;
}

Object Protocol::initialize(const Value& params) {
  const Value& wanted = params["protocolVersion"];
  if (!wanted.is_string()) throw Refusal{Code::invalid_params, "initialize needs a protocolVersion"};
  revision_ = *wanted.as<std::string>();
  if (std::ranges::count(handshake_revisions, revision_) == 0) revision_ = handshake_revisions.front();
  return {{"protocolVersion", revision_}, capabilities(), {"serverInfo", server_info()}};
}

void Protocol::start_call(const Value& params, bool stateless, Answer& answer) {
  const Value& name = params["name"];
  const Value& given = params["arguments"];
  if (!name.is_string() || (!given.is_null() && !given.is_object()))
    throw Refusal{Code::invalid_params, "tools/call needs a name, and arguments that are an object"};
  if (!name.is(tool_name)) {
    throw Refusal{Code::invalid_params, fmt::format("there is no tool {}: the only one is {}",
                                                    text::quote(*name.as<std::string>()), tool_name)};
  }
  // What goes wrong from here on is a result, so that the model gets to read it.
  const auto attempt = [&answer, stateless](const auto& step) {
    try {
      step();
    } catch (const Error& error) {
      answer.text = result_response(answer.id, tool_result(error), stateless);
    } catch (const std::exception& error) {
      answer.text =
          result_response(answer.id, tool_result({ErrorKind::sandbox_failed, error.what()}), stateless);
    }
  };
  const bool has_links = stateless || revision_ >= linking_revision;
  const auto call = [this, &answer, stateless, attempt, has_links](const Call& run) {
    attempt([&] {
      Ran ran = run(answer.cancel);
      answer.text = result_response(answer.id, tool_result(ran, tool_.max_text, has_links), stateless);
    });
    answer.ready = true;
    wake_();
  };
  answer.ready = false;
  attempt([&] {
    if (open_calls().size() >= tool_.max_calls) {
      throw Error(ErrorKind::invalid_input,
                  fmt::format("{} calls are under way already: wait for one to end", tool_.max_calls));
    }
    answer.call = std::async(std::launch::async, call, tool_.admit(parse_arguments(given)));
  });
  if (!answer.call.valid()) answer.ready = true;
}

void Protocol::withdraw(const Value& notification) {
  const Value& id = notification["params"]["requestId"];
  for (Answer* call : open_calls()) {
    if (!same_id(call->id, id)) continue;
    call->withdrawn = true;
    call->cancel.cancel();
  }
}

std::vector<Protocol::Answer*> Protocol::open_calls() {
  std::vector<Answer*> calls;
  for (Reply& reply : replies_) {
    for (Answer& answer : reply.answers) {
      if (answer.call.valid()) calls.push_back(&answer);
    }
  }
  return calls;
}

std::string Protocol::take_output() {
  std::string output;
  replies_.remove_if([&](const Reply& reply) {
    std::vector<std::string_view> texts;
    for (const Answer& answer : reply.answers) {
      if (!answer.ready) return false;
      if (!answer.withdrawn) texts.emplace_back(answer.text);
    }
    if (texts.empty()) return true;
    output += reply.batch ? fmt::format("[{}]\n", fmt::join(texts, ", ")) : fmt::format("{}\n", texts[0]);
    return true;
  });
  return output;
}

void Protocol::stop() {
  for (Answer* call : open_calls()) call->cancel.cancel();
  for (Answer* call : open_calls()) call->call.wait();
}

}  // namespace husk::mcp
