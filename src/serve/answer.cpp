#include "serve/answer.hpp"

#include <fmt/format.h>
#include <husk/session.hpp>

#include <algorithm>
#include <map>

#include "json/result.hpp"
#include "json/syntax.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::serve {
namespace {

int status_for(const Error& error) {
  const auto* file = dynamic_cast<const FileError*>(&error);
  if (file != nullptr && file->code() == std::errc::no_such_file_or_directory) return 404;
  if (error.kind() == ErrorKind::invalid_input) return 400;
  if (error.kind() == ErrorKind::session_ended) return 410;
  return error.kind() == ErrorKind::sandbox_failed ? 500 : 503;
}

std::string_view kind_for(int status) {
  switch (status) {
    case 401: return "unauthorized";
    case 404: return "not_found";
    case 429: return "busy";
    case 503: return "unavailable";
    default: return "invalid_input";
  }
}

/// How many bytes at the end may be the start of a character.
std::size_t unfinished_bytes(std::string_view bytes) {
  for (std::size_t count = 1; count <= std::min<std::size_t>(3, bytes.size()); ++count) {
    const auto byte = static_cast<unsigned char>(bytes[bytes.size() - count]);
    if (byte < 0x80) break;
    if (byte >= 0xc0) return count < (byte >= 0xf0 ? 4U : byte >= 0xe0 ? 3U : 2U) ? count : 0;
  }
  return 0;
}

}  // namespace

http::Response json_answer(const json::Value& value, int status) {
  http::Response response{status, json::to_text(value) + "\n"};
  if (status == 429 || status == 503) response.fields.emplace_back("Retry-After", "1");
  return response;
}

http::Response refusal_answer(const http::Refusal& refusal) {
  const json::Object error{
      {"kind", kind_for(refusal.status)}, {"message", refusal.what()}, {"subject", nullptr}};
  return json_answer(json::Object{{"error", error}}, refusal.status);
}

Error for_client(const Error& error, const Wording& flags) {
  return error.worded([&](std::string_view name) {
    constexpr std::array<std::string_view, 7> keys{"args", "call", "code", "env", "files", "name", "test"};
    if (std::ranges::count(keys, name) > 0) return fmt::format("\"{}\"", name);
    return name.ends_with("()") ? flags(name) : "the server's " + flags(name);
  });
}

http::Response answer_of(http::Exchange& exchange, const std::function<http::Response()>& work,
                         const Wording& flags) {
  try {
    return work();
  } catch (const http::Refusal& refusal) {
    return refusal_answer(refusal);
  } catch (const Error& error) {
    if (status_for(error) >= 500) exchange.outcome = to_string(error.kind());
    return json_answer(json::error_object(for_client(error, flags)), status_for(error));
  } catch (const std::exception& error) {
    return json_answer(json::error_object({ErrorKind::sandbox_failed, text::printable(error.what())}), 500);
  }
}

void note_outcome(http::Exchange& exchange, const Result& result) {
  exchange.outcome = to_string(result.outcome);
  if (result.outcome == Outcome::cancelled)
    throw http::Refusal(503, "the server stopped before the job's end");
}

Reply::Reply(http::Exchange& exchange)
    : exchange_(exchange), streams_(text::contains(text::lower(exchange.head.field("accept")), lines_type)) {}

void Reply::send(const json::Value& line) {
  exchange_.send(json::to_text(line) + "\n", lines_type);
}

void Reply::output(std::size_t stream, std::string_view bytes) {
  held_.at(stream) += bytes;
  pass_on(stream, held_.at(stream).size() - unfinished_bytes(held_.at(stream)));
}

void Reply::pass_on(std::size_t stream, std::size_t count) {
  if (count == 0) return;
  json::Object line;
  json::add_bytes(line, stream == 0 ? "stdout" : "stderr",
                  std::string_view(held_.at(stream)).substr(0, count));
  send(line);
  held_.at(stream).erase(0, count);
}

http::Response Reply::finish(json::Object result) {
  if (!streams_) return json_answer(std::move(result));
  for (const std::size_t stream : {0U, 1U}) pass_on(stream, held_.at(stream).size());
  http::Response last = json_answer(json::Object{{"result", std::move(result)}});
  last.type = lines_type;
  return last;
}

}  // namespace husk::serve
