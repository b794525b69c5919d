#include "serve/client.hpp"

#include <sys/stat.h>

#include <fmt/format.h>
#include <husk/transfer.hpp>

#include <condition_variable>
#include <deque>
#include <future>

#include "json/job.hpp"
#include "json/result.hpp"
#include "json/syntax.hpp"
#include "serve/answer.hpp"
#include "serve/http/client.hpp"
#include "text/printable.hpp"

namespace husk::serve {
namespace {

constexpr Size stdin_piece = MiB(1);
constexpr Size most_inline = MiB(90);  // As base64, that fits the usual limit for a body.
constexpr Size most_files = GiB(1);

/// Appends what can be read without waiting, up to `most` in all. False at the end.
bool read_ready(int fd, std::string& into, Size most) {
  for (pollfd watched{fd, POLLIN, 0}; into.size() < most.bytes && poll(&watched, 1, 0) > 0;) {
    if (!process::read_some(fd, into)) return false;
  }
  return true;
}

/// A file goes whole if it can, so that the script can seek in it as it does without a server.
Size stdin_ahead(int fd, const Job& job) {
  struct stat status{};
  if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) return stdin_piece;
  auto total = static_cast<std::uint64_t>(status.st_size) + job.code.size();
  for (const Job::File& file : job.files) total += file.content.size();
  return total < most_inline.bytes ? most_inline : stdin_piece;
}

std::string request_for(const Job& job, bool stdin_follows, const Options& options, const Remote& remote) {
  const auto base64 = [](const std::string& bytes) { return json::View{bytes, json::View::As::base64}; };
  const auto file_object = [&](const Job::File& file) {
    return json::Object{{"name", json::View{file.name, json::View::As::data}},
                        {"content", base64(file.content)},
                        {"encoding", "base64"}};
  };
  const BatchJob common{
      .args = job.args,
      .env = job.env,
      .timeout = remote.chosen.contains("timeout") ? std::optional(job.timeout) : std::nullopt,
      .test = job.test,
      .cpu_time = job.cpu_time,
      .memory = options.memory,
      .collect_files = job.collect_files || options.out_dir};
  json::Object object = json::job_object(common);
  json::append(object, {{"code_base64", base64(job.code)},
                        {"name", json::View{job.name, json::View::As::data}},
                        {"stdin_base64", base64(job.input)},
                        {"stdin_follows", stdin_follows},
                        {"files", json::array_of(job.files, file_object)},
                        {"merge_output", job.merge_output},
                        {"observe", job.observe},
                        {"watch_files", job.watch_files},
                        {"pids", options.pids},
                        {"image", json::or_null(options.image)},
                        {"runtime", json::or_null(options.runtime)}});
  if (remote.chosen.contains("max_output")) object.push_back({"max_output", json::size_text(job.max_output)});
  if (remote.chosen.contains("max_files")) object.push_back({"max_files", job.max_files});
  if (job.max_files_size) object.push_back({"max_files_size", json::size_text(*job.max_files_size)});
  if (options.tmp_size) object.push_back({"tmp_size", json::size_text(*options.tmp_size)});
  if (options.cpus) object.push_back({"cpus", json::shortest(*options.cpus)});
  if (options.engine) object.push_back({"engine", to_string(*options.engine)});
  return json::to_text(object);
}

/// An error of the library's keeps its kind. `line` is null for an answer that isn't JSON, such as a proxy's.
Error error_in(const json::Value& line, int status) {
  if (status == 401) {
    return {ErrorKind::engine_unavailable,
            "the server wants a token that it didn't get: set HUSK_TOKEN to what its token file holds"};
  }
  const auto* message = line["error"]["message"].as<std::string>();
  const std::string words = message != nullptr ? text::printable(*message)
                                               : fmt::format("the server answered with HTTP {}", status);
  try {
    const Error own = json::read_error(line);
    return {own.kind(), words, own.subject()};
  } catch (const Error&) {
    return {ErrorKind::engine_unavailable, words};
  }
}

/// One run's two connections. They are kept going on a thread of their own, so that a callback which blocks
/// holds up neither stdin nor the server. What waits for it is bounded by the limit on output.
class Conversation {
 public:
  Conversation(const Remote& remote, const Handles& handles, Seconds patience)
      : url_(remote.address.url()),
        handles_(handles),
        job_(remote.address, fields_for(remote), patience),
        feed_(remote.address, fields_for(remote), patience) {}

  /// The result's object, or null if the run was cancelled.
  json::Value hold(std::string request, Result& kept) {
    try {
      job_.send("POST", "/v1/detonate", std::move(request));
    } catch (const std::runtime_error& error) {
      if (handles_.cancel.cancelled()) return {};
      throw Error(
          ErrorKind::engine_unavailable,
          fmt::format("can't reach the server at {}: {}; start it with `husk serve`, or leave out {} and "
                      "HUSK_SERVER",
                      text::quote(url_), error.what(), term("server")));
    }
    const CancelToken abandoned;
    std::packaged_task<json::Value(process::Deadline)> talk(
        [&](process::Deadline until) { return converse(abandoned, until); });
    // A short script ends before a thread is worth starting.
    std::future<json::Value> last = talk.get_future();
    talk(process::after(std::chrono::milliseconds(10)));
    if (over_) {
      hand_over({});
    } else {
      last = std::async(std::launch::async, [&] {
        const std::unique_ptr<Conversation, void (*)(Conversation*)> closer(
            this, [](Conversation* self) { self->hand_over({}); });
        return converse(abandoned, process::Deadline::max());
      });
    }
    try {
      deliver(kept);
    } catch (...) {
      abandoned.cancel();
      throw;
    }
    try {
      return last.get();
    } catch (const Error&) {
      throw;
    } catch (const std::runtime_error& error) {
      throw Error(job_.answer().has_head() ? ErrorKind::sandbox_failed : ErrorKind::engine_unavailable,
                  fmt::format("lost the server before the script's result came: {}", error.what()));
    }
  }

 private:
  struct Piece {
    bool is_err = false;
    std::string bytes{};  ///< Empty at the end.
  };

  static http::Fields fields_for(const Remote& remote) {
    http::Fields fields{{"Accept", std::string(lines_type)}};
    if (!remote.token.empty()) fields.emplace_back("Authorization", "Bearer " + remote.token);
    return fields;
  }

  json::Value converse(const CancelToken& abandoned, process::Deadline until) {
    over_ = true;
    while (!handles_.cancel.cancelled() && !abandoned.cancelled()) {
      if (process::passed(until)) {
        over_ = false;
        break;
      }
      const bool wants_stdin = !stdin_path_.empty() && !feed_.under_way();
      std::array watched{job_.awaited(), feed_.awaited(),
                         pollfd{wants_stdin ? *handles_.input_fd : -1, POLLIN, 0}};
      process::wait_for(watched, process::next_check(until));
      job_.step();
      // The result comes first: a server that drains takes no more stdin after it.
      if (json::Value result = read_lines(); !result.is_null()) return result;
      feed_stdin(watched[2].revents != 0);
    }
    return {};
  }

  json::Value read_lines() {
    http::Parser& answer = job_.answer();
    const int status = answer.head.status;
    if (answer.has_head() && status >= 200 && answer.head.field("content-type") != lines_type) {
      const bool is_json = answer.head.field("content-type") == "application/json";
      if (is_json && !answer.done()) return {};
      throw error_in(is_json ? json::parse(answer.body) : json::Value(), status);
    }
    for (std::size_t end = 0; (end = answer.body.find('\n', searched_)) != std::string::npos; searched_ = 0) {
      json::Value line = json::parse(std::string_view(answer.body).substr(0, end));
      answer.body.erase(0, end + 1);
      if (!line["result"].is_null()) return line.take("result");
      if (!line["error"].is_null()) throw error_in(line, status);
      if (line["stdin"].is_string() && handles_.input_fd)
        stdin_path_ = text::printable(*line["stdin"].as<std::string>());
      if (!line["stdout"].is_null()) hand_over({false, json::read_bytes(line, "stdout")});
      if (!line["stderr"].is_null()) hand_over({true, json::read_bytes(line, "stderr")});
    }
    searched_ = answer.body.size();
    if (answer.done()) throw std::runtime_error("its answer ended early");
    return {};
  }

  void feed_stdin(bool ready) {
    if (ready) {
      std::string piece;
      // A terminal tells of its end only once.
      stdin_ended_ = !read_ready(*handles_.input_fd, piece, stdin_piece);
      fed_ = !piece.empty();
      if (fed_) feed_.send("POST", stdin_path_, std::move(piece));
    }
    feed_.step();
    if (feed_.under_way()) return;
    if (std::exchange(fed_, false)) {
      const int status = feed_.answer().head.status;
      if (status == 404) stdin_path_.clear();  // The script has ended.
      if (status != 204 && status != 404)
        throw std::runtime_error(fmt::format("it refused stdin with HTTP {}", status));
    }
    if (stdin_ended_ && !stdin_path_.empty()) {
      feed_.send("DELETE", std::exchange(stdin_path_, {}));
      fed_ = true;
    }
  }

  void hand_over(Piece piece) {
    const std::scoped_lock lock(mutex_);
    pieces_.push_back(std::move(piece));
    piece_came_.notify_one();
  }

  void deliver(Result& kept) {
    while (true) {
      std::unique_lock lock(mutex_);
      piece_came_.wait(lock, [this] { return !pieces_.empty(); });
      const Piece piece = std::move(pieces_.front());
      pieces_.pop_front();
      lock.unlock();
      if (piece.bytes.empty()) return;
      if (handles_.keep_output) (piece.is_err ? kept.err : kept.out) += piece.bytes;
      if (const auto& callback = piece.is_err ? handles_.on_err : handles_.on_out) callback(piece.bytes);
    }
  }

  std::string url_;
  const Handles& handles_;
  http::Client job_;
  http::Client feed_;
  std::size_t searched_ = 0;  ///< So much of the answer has no line's end.
  std::string stdin_path_;
  bool over_ = false;  ///< converse() has returned or thrown, and not for its deadline.
  bool stdin_ended_ = false;
  bool fed_ = false;  ///< The answer to the latest piece hasn't been looked at.
  std::mutex mutex_;
  std::condition_variable piece_came_;
  std::deque<Piece> pieces_;
};

}  // namespace

Result run_on(const Remote& remote, Job script, Options& options) {
  Job job = options.job(std::move(script));
  const Handles handles = options.handles();
  job.check();
  std::vector<SkippedFile> left_out = pack_files(job, handles, most_files);
  const bool stdin_follows =
      handles.input_fd && read_ready(*handles.input_fd, job.input, stdin_ahead(*handles.input_fd, job));
  Result kept;
  json::Value object = Conversation(remote, handles, options.start_timeout)
                           .hold(request_for(job, stdin_follows, options, remote), kept);
  if (object.is_null()) return kept;

  Result result = json::read_result(object);
  result.out = std::move(kept.out);
  result.err = std::move(kept.err);
  result.left_out = std::move(left_out);
  unpack_files(result, handles);
  json::Value limits = object.take("limits");
  options.timeout = json::seconds_of(limits, "timeout_s").value_or(options.timeout);
  options.cpu_time = json::seconds_of(limits, "cpu_time_s");
  options.memory = json::take_size(limits, "memory");
  options.max_output = json::take_size(limits, "max_output").value_or(options.max_output);
  return result;
}

}  // namespace husk::serve
