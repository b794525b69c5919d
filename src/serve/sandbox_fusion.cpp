// ByteDance's SandboxFusion answers `Failed` where the program is at fault, and a trainer takes that as a
// reward. So whatever this server is to blame for is a `SandboxError`.
#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "files/names.hpp"
#include "json/job.hpp"
#include "json/syntax.hpp"
#include "serve/answer.hpp"
#include "serve/jobs.hpp"
#include "serve/request.hpp"
#include "text/base64.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::serve {
namespace {

/// With the template of a reused container, and what the kernel charges for both.
constexpr Size supervisor_memory = MiB(16);

struct CodeRequest {
  std::string language{};
  std::string code{};
  std::string input{};
  Seconds timeout{};
  double memory_bytes = 0;  ///< Infinite where it sets no limit.
  std::map<std::string, std::string> files{};
  std::vector<std::string> fetch{};
};

std::string plain_path(const std::string& name) {
  return std::filesystem::path(name).lexically_normal().string();
}

CodeRequest read_code_request(json::Value object) {
  for (const char* key : {"code", "language"}) {
    if (!object[key].is_string()) refuse(fmt::format(R"("{}" must be a string)", key), key);
  }
  const auto megabytes =
      object["memory_limit_MB"].is_null() ? -1 : json::number_of(object, "memory_limit_MB");
  if (!megabytes) refuse(R"("memory_limit_MB" must be a number)");
  CodeRequest request{.language = *json::take_data(object, "language"),
                      .code = std::move(*object.take("code").as<std::string>()),
                      .input = json::take_data(object, "stdin").value_or(""),
                      .timeout = json::seconds_of(object, "run_timeout").value_or(Seconds(10)),
                      .memory_bytes = *megabytes > 0 ? *megabytes * 0x1p20 : HUGE_VAL};
  json::Value files = object.take("files");
  if (auto* members = files.as<json::Object>()) {
    std::erase_if(*members, [](const json::Member& file) {
      return file.value.is_null() || text::contains(file.key, "IGNORE_THIS_FILE");
    });
  }
  for (const auto& [name, encoded] : json::map_of(std::move(files), "files")) {
    auto content = text::from_base64(encoded);
    if (!content) refuse(fmt::format("the content of {} isn't base64", text::quote(name)), "files");
    request.files[plain_path(name)] = std::move(*content);
  }
  const json::Value& fetch = object["fetch_files"];
  if (fetch.is_null()) return request;
  if (!fetch.is_array() || !std::ranges::all_of(*fetch.as<json::Array>(), &json::Value::is_string))
    refuse(R"("fetch_files" must be an array of strings)");
  for (const json::Value& name : *fetch.as<json::Array>()) request.fetch.push_back(*name.as<std::string>());
  return request;
}

Result run_program(Pool& pool, const CodeRequest& request, const Options& most, const CancelToken& cancel) {
  if (request.language != "python")
    refuse(fmt::format("husk runs the language 'python', and not {}", text::quote(request.language)));
  Job job = most.job({.code = request.code});
  while (request.files.contains(job.name)) job.name.insert(0, "_");
  for (const auto& [name, content] : request.files) job.files.push_back({name, content});
  job.input = request.input;
  job.timeout = std::min(request.timeout, most.timeout);
  job.fair_timeout = true;
  job.env.insert(buffered_output);
  job.collect_files = !request.fetch.empty();
  try {
    return pool.run(std::move(job), {.cancel = cancel});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid_input || error.subject() != "code") throw;
    // Python would refuse it too.
    return {
        .outcome = Outcome::exited, .exit_code = 1, .err = fmt::format("SyntaxError: {}\n", error.what())};
  }
}

bool over_own_memory(const Result& result, const CodeRequest& request) {
  return static_cast<double>(result.peak_memory.value_or(Size()).bytes) > request.memory_bytes;
}

/// Whether the container held all the memory that the request allowed, besides what isn't the program's.
bool had_all_its_memory(const CodeRequest& request, const Options& most) {
  std::uint64_t others = supervisor_memory.bytes + request.code.size() + request.input.size();
  for (const auto& [name, content] : request.files) others += content.size();
  return request.memory_bytes + static_cast<double>(others) <=
         static_cast<double>(most.container().memory.bytes);
}

/// The remedy for a limit that ended the program, where the request allowed more. A request sets no limit but
/// time and memory.
std::optional<std::string> cap_reached(const Result& result, const CodeRequest& request,
                                       const Options& most) {
  const auto raising = [](std::string_view option) { return "raise " + term(option); };
  if (over_own_memory(result, request)) return std::nullopt;
  if (result.outcome == Outcome::output_limit) return raising("max_output");
  if ((result.outcome == Outcome::out_of_memory || result.thrashing) && !had_all_its_memory(request, most))
    return raising("memory");
  if (result.out_of_cpu_time && most.cpu_time < request.timeout) return raising("cpu_time");
  if (result.timed_out() && !result.out_of_cpu_time && most.timeout < request.timeout)
    return raising("timeout");
  // A write to shared memory that has no room.
  if (result.signal == SIGBUS) return raising("tmp_size");
  // The others show only as the exception that ended the program, or the thread that did its work.
  if (result.exit_code <= 0 && !text::contains(result.err, "Exception in thread ")) return std::nullopt;
  const std::string_view said = text::trim(result.err);
  const std::string_view last = said.substr(said.rfind('\n') + 1);
  if (last.starts_with("OSError: [Errno 28]")) return raising("tmp_size");
  if (last.starts_with("OSError: [Errno 24]")) return "it had too many open files, and no flag raises that";
  if (last.starts_with("BlockingIOError: [Errno 11]") || last == "RuntimeError: can't start new thread")
    return raising("pids");
  return std::nullopt;
}

/// A file that the program left as it was doesn't come back, so that one is the request's.
json::Object fetched_files(const Result& result, const CodeRequest& request) {
  std::map<std::string_view, std::string_view> contents(request.files.begin(), request.files.end());
  for (const OutputFile& file : result.files) contents[file.path] = file.content;
  std::set<std::string_view> skipped;
  for (const SkippedFile& file : result.skipped_files) skipped.insert(file.path);
  json::Object files;
  for (const std::string& name : std::set(request.fetch.begin(), request.fetch.end())) {
    const std::string path = plain_path(name);
    const auto found = contents.find(path);
    if (!files::stays_beneath(path) || skipped.contains(path) ||
        (found == contents.end() && result.lost_files())) {
      refuse(
          fmt::format("can't fetch {}: only regular files beneath the working directory come back, by their "
                      "relative names, and up to {}",
                      text::quote(name), term("max_files")));
    }
    if (found != contents.end()) files.push_back({name, json::View{found->second, json::View::As::base64}});
  }
  return files;
}

http::Response fusion_answer(std::string_view status, std::string_view message, json::Value run,
                             json::Object files) {
  return json_answer(json::Object{{"status", status},
                                  {"message", message},
                                  {"compile_result", nullptr},
                                  {"run_result", std::move(run)},
                                  {"executor_pod_name", nullptr},
                                  {"files", std::move(files)}});
}

http::Response verdict_on(const Result& result, const CodeRequest& request) {
  const bool over_memory = result.outcome == Outcome::out_of_memory || over_own_memory(result, request);
  std::optional<int> return_code = result.signal ? -*result.signal : result.exit_code;
  if (over_memory) return_code = -SIGKILL;
  return fusion_answer(return_code == 0 ? "Success" : "Failed", over_memory ? "it ran out of memory" : "",
                       json::Object{{"status", return_code ? "Finished" : "TimeLimitExceeded"},
                                    {"execution_time", json::fixed(result.duration.count(), 6)},
                                    {"return_code", return_code},
                                    {"stdout", json::View{result.out}},
                                    {"stderr", json::View{result.err}}},
                       fetched_files(result, request));
}

}  // namespace

http::Response run_code(Pool& pool, const ServerOptions& server, http::Exchange& exchange) {
  CodeRequest request;
  try {
    request = read_code_request(take_object(exchange));
  } catch (const Error& error) {
    throw http::Refusal(422, error.what());
  }
  try {
    const Result result = run_program(pool, request, server.each, exchange.cancel);
    note_outcome(exchange, result);
    if (const auto remedy = cap_reached(result, request, server.each))
      refuse("the program reached a limit that the request didn't set: " + *remedy);
    return verdict_on(result, request);
  } catch (const Error& error) {
    exchange.outcome = "SandboxError";
    return fusion_answer("SandboxError", for_client(error, server.wording).what(), nullptr, {});
  }
}

}  // namespace husk::serve
