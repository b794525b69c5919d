#include "serve/jobs.hpp"

#include <fmt/format.h>
#include <husk/detonate.hpp>

#include "json/job.hpp"
#include "json/job_keys.hpp"
#include "json/result.hpp"
#include "json/syntax.hpp"
#include "serve/answer.hpp"
#include "serve/request.hpp"
#include "text/printable.hpp"

namespace husk::serve {
namespace {

/// To pass over these would run the job somewhere else than its sender thinks.
void require_same_place(json::Value& object, const ContainerOptions& own) {
  for (const auto& [key, value] : {std::pair<std::string_view, std::string_view>{"image", own.image},
                                   {"engine", to_string(own.engine)},
                                   {"runtime", own.runtime}}) {
    if (const auto asked = json::take_data(object, key); asked && asked != value) {
      refuse(fmt::format("a request can't choose the {}: it asks for {}, and this server has {}", key,
                         text::quote(*asked), value.empty() ? "the default" : text::quote(value)),
             key);
    }
  }
}

ContainerOptions lowered(ContainerOptions most, json::Value& object) {
  require_same_place(object, most);
  const Size memory = within(json::take_size(object, "memory"), most.memory, "memory", "memory");
  const auto tmp_size = json::take_size(object, "tmp_size");
  const Size usual_tmp_size =
      memory == most.memory ? most.tmp_size : Options{.memory = memory}.container().tmp_size;
  most.tmp_size = within(tmp_size, tmp_size ? most.tmp_size : std::min(most.tmp_size, usual_tmp_size),
                         "tmp_size", "tmp_size");
  most.memory = memory;
  if (!object["cpus"].is_null())
    most.cpus = within(std::optional(json::number_of(object, "cpus").value_or(0)), most.cpus, "cpus", "cpus");
  most.pids = within(integer_of(object, "pids"), most.pids, "pids", "pids");
  check_asked([&] { most.check(); });
  return most;
}

Job take_script(json::Value& object, const Options& limits, Size tmp_size) {
  Job job = limits.job({.name = json::take_data(object, "name").value_or(Job().name)});
  job.merge_output = json::flag_of(object, "merge_output");
  job.observe = json::flag_of(object, "observe");
  job.watch_files = object["watch_files"].is_null() || json::flag_of(object, "watch_files");
  job.max_files = within(integer_of(object, "max_files"), limits.max_files, "max_files", "max_files");
  check_asked([&] { job.check(); });
  job.max_files_size =
      within(json::take_size(object, "max_files_size"), tmp_size, "max_files_size", "tmp_size");
  job.input = take_bytes(object, "stdin").value_or("");
  // Only as base64 can a script be in another encoding than UTF-8.
  const auto exact = object["code_base64"].is_null() ? std::nullopt : take_bytes(object, "code");
  if (exact) object.as<json::Object>()->push_back({"code", ""});
  BatchJob rest = json::read_job(std::move(object));
  job.code = exact.value_or(std::move(rest.code));
  job.test = std::move(rest.test);
  job.args = std::move(rest.args);
  job.collect_files = rest.collect_files;
  for (auto& [name, value] : rest.env) job.env[name] = std::move(value);
  for (auto& [name, content] : rest.files) job.files.push_back({name, std::move(content)});
  return job;
}

json::Object limits_object(const Options& limits, const ContainerOptions& container) {
  return {{"timeout_s", json::shortest(limits.timeout.count())},
          {"cpu_time_s", limits.cpu_time ? json::Value(json::shortest(limits.cpu_time->count())) : nullptr},
          {"memory", json::size_text(container.memory)},
          {"max_output", json::size_text(limits.max_output)}};
}

}  // namespace

http::Response judge_job(Judge& judge, const ServerOptions& server, http::Exchange& exchange) {
  json::Value object = take_object(exchange);
  require_same_place(object, server.each.container());
  for (const char* key : {"cpus", "pids", "tmp_size"}) {
    if (!object[key].is_null())
      refuse(fmt::format(R"(a job can't set "{}", which its container has)", key), key);
  }
  JudgeOptions options{lowered(server.each, object)};
  options.each.cancel = exchange.cancel;
  auto complaint = json::misnamed_key(object);
  if (!complaint && object["code"].is_null()) complaint = json::misnamed_program(object);
  if (complaint) refuse(*complaint);
  BatchJob job = json::read_job(std::move(object));
  JobResult line{.id = job.id.value_or("1"), .id_is_number = job.id_is_number || !job.id, .line = 1};
  Reply reply(exchange);
  reply.listen_to(options.each);
  if (!reply.streams()) options.each.env.insert(buffered_output);
  Verdict verdict = judge.run(std::move(job), options);
  note_outcome(exchange, verdict.result);
  line.passed = verdict.passed;
  line.reason = std::move(verdict.reason);
  line.result = std::move(verdict.result);
  line.cases = std::move(verdict.cases);
  return reply.finish(json::job_result_object(line));
}

http::Response detonate_job(Pool& pool, Feeds& feeds, const ServerOptions& server, http::Exchange& exchange) {
  json::Value object = take_object(exchange);
  allow_only(object,
             "code code_base64 name test stdin stdin_base64 stdin_follows args env files collect_files "
             "merge_output observe watch_files timeout_s cpu_time_s max_output max_files max_files_size "
             "memory cpus pids tmp_size image engine runtime");
  const Options limits = lowered(server.each, object);
  const ContainerOptions warm = limits.container();
  const ContainerOptions container = lowered(warm, object);
  const bool stdin_follows = json::flag_of(object, "stdin_follows");
  Job job = take_script(object, limits, container.tmp_size);
  Reply reply(exchange);
  Handles handles{.keep_output = !reply.streams(), .cancel = exchange.cancel};
  reply.listen_to(handles);
  std::optional<Feeds::Feed> feed;
  if (stdin_follows) {
    if (!reply.streams()) refuse(fmt::format(R"("stdin_follows" needs the header Accept: {})", lines_type));
    handles.input_fd = feed.emplace(feeds).descriptor();
    reply.send(json::Object{{"stdin", "/v1/stdin/" + feed->id()}});
  }
  // The kernel keeps a container's limits, so lower ones take a new container.
  const Result result = container == warm ? pool.run(std::move(job), std::move(handles))
                                          : run_job(std::move(job), container, std::move(handles));
  note_outcome(exchange, result);
  json::Object answer = json::result_object(result, json::FileContents::included);
  answer.push_back({"limits", limits_object(limits, container)});
  return reply.finish(std::move(answer));
}

}  // namespace husk::serve
