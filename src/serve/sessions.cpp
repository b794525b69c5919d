#include "serve/sessions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "json/cell.hpp"
#include "json/job.hpp"
#include "serve/answer.hpp"
#include "serve/request.hpp"
#include "serve/secrets.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::serve {
namespace {

constexpr std::size_t most_remembered = 1000;

/// Clients and proxies disagree about "//" and ".." in a URL, so neither has a meaning here.
std::string in_working_directory(const std::string& name) {
  if (name.starts_with('/') || std::ranges::count(text::split(name, "/"), "..") > 0)
    refuse(text::quote(name) + " isn't beneath the working directory: give a relative name with no '..'");
  return name;
}

}  // namespace

Sessions::Sessions(Pool& pool, const ServerOptions& options, Log& log)
    : pool_(pool), options_(options), log_(log), retirer_([this] { retire_ended(); }) {}

Sessions::~Sessions() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  lock.unlock();
  stopped_.notify_one();
  retirer_.join();
}

http::Response Sessions::open(http::Exchange& exchange) {
  json::Value object = take_object(exchange);
  allow_only(object, "env files observe watch_files idle_timeout_s");
  SessionOptions options{
      .env = json::map_of(object.take("env"), "env"),
      .idle_timeout = within(json::seconds_of(object, "idle_timeout_s"), options_.session_idle,
                             "idle_timeout_s", "idle_timeout"),
      .observe = json::flag_of(object, "observe"),
      .watch_files = object["watch_files"].is_null() || json::flag_of(object, "watch_files"),
      .cancel = exchange.cancel};
  for (auto& [name, content] : json::files_of(object.take("files")))
    options.files.push_back(InputFile::from_memory(name, std::move(content)));

  const std::string id = new_id();
  std::unique_lock lock(mutex_);
  if (std::cmp_greater_equal(live_.size(), options_.max_sessions))
    throw http::Refusal(429, fmt::format("the server has its limit of {} sessions", options_.max_sessions));
  live_[id] = nullptr;
  lock.unlock();
  try {
    auto session = std::make_shared<Session>(pool_.session(options));
    // Nobody would learn its id.
    if (exchange.cancel.cancelled())
      throw http::Refusal(503, "the server stopped before the session's start");
    lock.lock();
    live_[id] = std::move(session);
  } catch (...) {
    lock.lock();
    live_.erase(id);
    throw;
  }
  return json_answer(json::Object{{"id", id}});
}

http::Response Sessions::run(const std::string& id, http::Exchange& exchange) {
  const SessionPtr session = find(id);
  json::Value object = take_object(exchange);
  allow_only(object, "code stdin stdin_base64 timeout_s max_output merge_output collect_files");
  const auto* code = object["code"].as<std::string>();
  if (code == nullptr) refuse(R"("code" must be a string)", "code");
  const Options limits = lowered(options_.each, object);
  CellOptions options{.timeout = limits.timeout,
                      .input = take_bytes(object, "stdin").value_or(""),
                      .max_output = limits.max_output,
                      .merge_output = json::flag_of(object, "merge_output"),
                      .collect_files = json::flag_of(object, "collect_files"),
                      .max_files = limits.max_files,
                      .cancel = exchange.cancel};
  Reply reply(exchange);
  reply.listen_to(options);
  const CellResult cell = session->run(*code, options);
  exchange.outcome = to_string(cell.outcome);
  return reply.finish(json::cell_object(cell, json::FileContents::included));
}

http::Response Sessions::write_file(const std::string& id, const std::string& name,
                                    http::Exchange& exchange) {
  find(id)->write_file(in_working_directory(name), exchange.body);
  return {204};
}

http::Response Sessions::read_file(const std::string& id, const std::string& name) {
  return {.body = find(id)->read_file(in_working_directory(name)), .type = "application/octet-stream"};
}

http::Response Sessions::list_files(const std::string& id) {
  const auto entry_object = [](const FileEntry& entry) {
    const char* const kind =
        std::array{"file", "folder", "link", "other"}.at(static_cast<std::size_t>(entry.kind));
    return json::Object{{"path", entry.path}, {"kind", kind}, {"size", entry.size.bytes}};
  };
  return json_answer(json::Object{{"files", json::array_of(find(id)->list_files(), entry_object)}});
}

http::Response Sessions::close(const std::string& id) {
  const SessionPtr session = find(id);
  std::unique_lock lock(mutex_);
  live_.erase(id);
  lock.unlock();
  session->close();
  return {204};
}

void Sessions::close_all() {
  std::vector<std::future<void>> closings;
  std::unique_lock lock(mutex_);
  for (const auto& [id, session] : std::exchange(live_, {}))
    closings.push_back(std::async(std::launch::async, &Session::close, session));
  lock.unlock();
  for (auto& closing : closings) closing.get();
}

std::size_t Sessions::count() const {
  const std::scoped_lock lock(mutex_);
  return live_.size();
}

Sessions::SessionPtr Sessions::find(const std::string& id) const {
  const std::scoped_lock lock(mutex_);
  if (const auto found = live_.find(id); found != live_.end() && found->second) return found->second;
  for (const auto& [its_id, why] : ended_) {
    if (its_id == id) throw Error(why);
  }
  throw http::Refusal(404, "there is no such session: start one with POST /v1/sessions");
}

/// A session's container ends by itself at its limits. What is left here is its place and the engine's
/// client.
void Sessions::retire_ended() {
  std::unique_lock lock(mutex_);
  while (!stopped_.wait_for(lock, std::chrono::milliseconds(250), [this] { return stopping_; })) {
    const auto sessions = live_;
    lock.unlock();
    for (const auto& [id, session] : sessions) {
      if (session && session->ended()) retire(id, *session);
    }
    lock.lock();
  }
}

void Sessions::retire(const std::string& id, Session& session) {
  try {
    session.close();
  } catch (const Error& error) {
    log_.say(error.message(options_.wording));
  }
  try {
    session.list_files();  // Any call says why it ended.
  } catch (const Error& why) {
    const std::scoped_lock lock(mutex_);
    if (live_.erase(id) > 0) ended_.emplace_back(id, why);
    if (ended_.size() > most_remembered) ended_.pop_front();
  }
}

}  // namespace husk::serve
