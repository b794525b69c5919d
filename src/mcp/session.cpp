#include "mcp/session.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <husk/version.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "mcp/tool_result.hpp"
#include "text/json.hpp"
#include "text/printable.hpp"

namespace husk::mcp {
namespace {

using nlohmann::json;

constexpr std::string_view stateless_revision = "2026-07-28";
constexpr std::array<std::string_view, 4> handshake_revisions{"2025-11-25", "2025-06-18", "2025-03-26",
                                                              "2024-11-05"};
constexpr std::string_view batching_revision = "2025-03-26";
constexpr std::size_t largest_batch = 100;
constexpr const char* revision_key = "io.modelcontextprotocol/protocolVersion";
constexpr const char* capabilities_key = "io.modelcontextprotocol/clientCapabilities";
constexpr std::string_view capabilities = R"("capabilities": {"tools": {}})";
// The description follows this process's flags, so nobody else may be served it from a cache.
constexpr std::string_view caching = R"("ttlMs": 0, "cacheScope": "private")";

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
  std::string data{};  ///< As JSON.
};

/// Null where `object` has no such member, or isn't an object.
const json& member(const json& object, const char* key) {
  static const json absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

/// Empty for a value that is no id.
std::string id_text(const json& id) {
  return id.is_string() || id.is_number_integer() ? id.dump(-1, ' ', true) : "";
}

std::string server_info() {
  return fmt::format(R"({{"name": "husk", "version": "{}"}})", version());
}

std::string supported_revisions() {
  return fmt::format(R"(["{}", "{}"])", stateless_revision, fmt::join(handshake_revisions, R"(", ")"));
}

std::string result_response(std::string_view id, std::string members, bool stateless) {
  if (stateless) {
    members +=
        fmt::format(R"(, "resultType": "complete", "_meta": {{"io.modelcontextprotocol/serverInfo": {}}})",
                    server_info());
  }
  return fmt::format(R"({{"jsonrpc": "2.0", "id": {}, "result": {{{}}}}})", id, members);
}

std::string error_response(std::string id, const Refusal& refusal, std::string_view revision) {
  // For an id that couldn't be read JSON-RPC has null. From 2025-11-25 on, the schema has it left out
  // instead.
  if (id.empty() && !revision.empty() && revision < "2025-11-25") id = "null";
  return fmt::format(R"({{"jsonrpc": "2.0", {}"error": {{"code": {}, "message": {}{}}}}})",
                     id.empty() ? "" : R"("id": )" + id + ", ", static_cast<int>(refusal.code),
                     text::json_string(refusal.message),
                     refusal.data.empty() ? "" : R"(, "data": )" + refusal.data);
}

json parse(const Line& line) {
  if (line.too_long) {
    throw Refusal{Code::invalid_request,
                  fmt::format("the message is over the limit of {}: send less", to_string(max_message_size))};
  }
  json message = json::parse(line.too_deep ? line.outline : line.text, nullptr, false);
  // The parser takes a NUL for the end of its input.
  if (message.is_discarded() || line.text.find('\0') != std::string::npos)
    throw Refusal{Code::parse_error, "the line isn't valid JSON in UTF-8: send one message on each line"};
  if (line.too_deep)
    throw Refusal{Code::invalid_request, fmt::format("the message is nested over {} deep", max_nesting)};
  return message;
}

}  // namespace

void Session::accept(const Line& line) {
  Reply& reply = replies_.emplace_back();
  try {
    const json message = parse(line);
    if (!message.is_array()) {
      accept_message(message, reply);
    } else if (revision_ != batching_revision || message.empty() || message.size() > largest_batch) {
      throw Refusal{Code::invalid_request, fmt::format("a batch needs revision {}, and from 1 to {} messages",
                                                       batching_revision, largest_batch)};
    } else {
      reply.batch = true;
      for (const json& part : message) accept_message(part, reply);
    }
  } catch (const Refusal& refusal) {
    const std::string id = id_text(member(json::parse(line.outline, nullptr, false), "id"));
    reply.answers.emplace_back().text = error_response(id, refusal, revision_);
  }
}

void Session::accept_message(const json& message, Reply& reply) {
  const bool well_formed = member(message, "jsonrpc") == "2.0" && member(message, "method").is_string();
  if (well_formed && !message.contains("id")) {
    if (message["method"] == "notifications/cancelled") withdraw(message);
    return;
  }
  // This server asks nothing. To answer a stray response could start an endless exchange of errors.
  if (!message.contains("method") && (message.contains("result") || message.contains("error"))) return;

  Answer& answer = reply.answers.emplace_back();
  answer.id = id_text(member(message, "id"));
  try {
    if (!well_formed || answer.id.empty()) {
      throw Refusal{Code::invalid_request,
                    R"(a request is an object with "jsonrpc": "2.0", a method, and a string or integer id)"};
    }
    if (std::ranges::any_of(open_calls(),
                            [&](Answer* call) { return call->id == answer.id && !call->withdrawn; }))
      throw Refusal{Code::invalid_request, "a call with this id is still under way"};
    answer_request(message, answer);
  } catch (const Refusal& refusal) {
    answer.text = error_response(answer.id, refusal, revision_);
  }
}

void Session::answer_request(const json& message, Answer& answer) {
  const auto method = message["method"].get<std::string>();
  const json& params = member(message, "params");
  if (!params.is_null() && !params.is_object()) throw Refusal{Code::invalid_params, "params isn't an object"};
  const bool stateless = is_stateless(method, params);
  std::string members;
  if (method == "tools/call") {
    start_call(params, stateless, answer);
    return;
  }
  if (method == "tools/list") {
    if (!member(params, "cursor").is_null())
      throw Refusal{Code::invalid_params, "the cursor is unknown: the list has one page"};
    members = fmt::format(R"("tools": [{}])", tool_.description);
    if (stateless) members += fmt::format(", {}", caching);
  } else if (method == "server/discover") {
    members = fmt::format(R"("supportedVersions": {}, {}, {})", supported_revisions(), capabilities, caching);
  } else if (method == "initialize") {
    members = initialize(params);
  } else if (method != "ping" || stateless) {
    throw Refusal{Code::method_not_found, "there is no method " + text::quote(method)};
  }
  answer.text = result_response(answer.id, std::move(members), stateless);
}

bool Session::is_stateless(std::string_view method, const json& params) const {
  if (method == "initialize") return false;
  const json& meta = member(params, "_meta");
  const json& revision = member(meta, revision_key);
  if (revision.is_string() && revision.get<std::string>() != stateless_revision &&
      std::ranges::count(handshake_revisions, revision.get<std::string>()) == 0) {
    throw Refusal{
        Code::unsupported_revision, "Unsupported protocol version",
        fmt::format(R"({{"supported": {}, "requested": {}}})", supported_revisions(), id_text(revision))};
  }
  const bool stateless = method == "server/discover" || revision == json(stateless_revision);
  if (stateless ? !revision.is_string() || !member(meta, capabilities_key).is_object()
                : revision_.empty() && method != "ping") {
    throw Refusal{Code::invalid_params,
                  fmt::format("_meta needs {} ({}) and {}; earlier revisions start with initialize",
                              revision_key, stateless_revision, capabilities_key)};
  }
  return stateless;
}

std::string Session::initialize(const json& params) {
  const json& wanted = member(params, "protocolVersion");
  if (!wanted.is_string()) throw Refusal{Code::invalid_params, "initialize needs a protocolVersion"};
  revision_ = wanted.get<std::string>();
  if (std::ranges::count(handshake_revisions, revision_) == 0) revision_ = handshake_revisions.front();
  return fmt::format(R"("protocolVersion": "{}", {}, "serverInfo": {})", revision_, capabilities,
                     server_info());
}

void Session::start_call(const json& params, bool stateless, Answer& answer) {
  const json& name = member(params, "name");
  const json& given = member(params, "arguments");
  if (!name.is_string() || (!given.is_null() && !given.is_object()))
    throw Refusal{Code::invalid_params, "tools/call needs a name, and arguments that are an object"};
  if (name.get<std::string>() != tool_name) {
    throw Refusal{Code::invalid_params, fmt::format("there is no tool {}: the only one is {}",
                                                    text::quote(name.get<std::string>()), tool_name)};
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
  const auto call = [this, &answer, stateless, attempt](Arguments arguments) {
    attempt([&] {
      answer.text = result_response(answer.id, tool_.run(std::move(arguments), answer.cancel), stateless);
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
    answer.call = std::async(std::launch::async, call, parse_arguments(given));
  });
  if (!answer.call.valid()) answer.ready = true;
}

void Session::withdraw(const json& notification) {
  const std::string id = id_text(member(member(notification, "params"), "requestId"));
  for (Answer* call : open_calls()) {
    if (call->id != id) continue;
    call->withdrawn = true;
    call->cancel.cancel();
  }
}

std::vector<Session::Answer*> Session::open_calls() {
  std::vector<Answer*> calls;
  for (Reply& reply : replies_) {
    for (Answer& answer : reply.answers) {
      if (answer.call.valid()) calls.push_back(&answer);
    }
  }
  return calls;
}

std::string Session::take_output() {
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

void Session::stop() {
  for (Answer* call : open_calls()) call->cancel.cancel();
  for (Answer* call : open_calls()) call->call.wait();
}

}  // namespace husk::mcp
