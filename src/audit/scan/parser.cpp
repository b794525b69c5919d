#include "audit/scan/parser.hpp"

#include <fmt/format.h>

#include <array>
#include <span>
#include <thread>

#include "audit/guest/source.hpp"
#include "text/printable.hpp"

namespace husk::audit {
namespace {

using Batch = std::span<Source* const>;

/// Less isn't worth a job of its own, and more might not fit the default limits.
constexpr std::size_t min_batch_bytes = KiB(32).bytes;
constexpr std::size_t max_batch_bytes = KiB(512).bytes;

std::size_t most_containers(const ScanOptions& options) {
  const int most =
      options.jobs.value_or(std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, 8));
  if (most < 1) throw Error(ErrorKind::invalid_input, term("jobs") + " has to be 1 or more");
  return static_cast<std::size_t>(most);
}

PoolOptions pool_options(const Options& sandbox) {
  PoolOptions options = PoolOptions::like(sandbox);
  options.preload = {"__future__", "ast", "gc", "re", "struct", "tokenize", "typing", "warnings"};
  // Every job is husk's own parser, on the files of one scan.
  options.reuse_containers = true;
  return options;
}

std::string encode(Batch batch) {
  std::string input;
  for (const Source* file : batch) {
    for (unsigned shift = 0; shift < 32; shift += 8) input += static_cast<char>(file->bytes.size() >> shift);
    input += file->bytes;
  }
  return input;
}

/// Takes one file's answer off the output, unless that was cut short.
bool take_answer(std::string_view& output, Source& file) {
  std::array<std::string_view, 6> blocks;
  for (std::string_view& block : blocks) {
    if (output.size() < 4) return false;
    const std::size_t size = decode_number(output);
    if (output.size() - 4 < size) return false;
    block = output.substr(4, size);
    output.remove_prefix(4 + size);
  }
  const auto& [refusal, decoded, ignored, labels, strings, nodes] = blocks;
  file.refusal = head_of(refusal, 500);
  if (!refusal.empty()) return true;
  file.decoded = decoded;
  file.module = std::make_unique<Module>(file.path, file.shown, decoded.empty() ? file.bytes : file.decoded,
                                         labels, std::string(strings), nodes);
  for (std::size_t at = 0; at < ignored.size(); at += 4) {
    file.module->ignored_lines.insert(static_cast<int>(decode_number(ignored.substr(at))));
  }
  return true;
}

std::string explain(const Result& result) {
  switch (result.outcome) {
    case Outcome::timed_out: return "parsing it took too long: raise --timeout";
    case Outcome::out_of_memory: return "parsing it took too much memory: raise --memory";
    case Outcome::output_limit: return "its syntax tree is too large: raise --max-output";
    case Outcome::signaled:
      return "it crashed Python's parser, as extreme nesting can: simplify or --exclude it";
    default:
      throw Error(ErrorKind::image_unusable,
                  fmt::format("the parser failed in the sandbox ({}): try another {}",
                              text::excerpt(result.err), term("image")));
  }
}

}  // namespace

Parser::Parser(const ScanOptions& options)
    : options_{.timeout = options.sandbox.timeout,
               .max_output = options.sandbox.max_output,
               .cancel = options.sandbox.cancel,
               .start_timeout = options.sandbox.start_timeout},
      pool_options_(pool_options(options.sandbox)),
      most_containers_(most_containers(options)) {}

void Parser::expect(std::size_t bytes) {
  expected_bytes_ += bytes;
  containers_ = std::min(most_containers_, 1 + expected_bytes_ / max_batch_bytes);
  if (containers_ == most_containers_) start();
}

void Parser::start() {
  if (pool_) return;
  pool_options_.size = static_cast<int>(containers_);
  pool_ = std::make_unique<Pool>(pool_options_);
}

void Parser::parse(const std::vector<Source*>& files) {
  std::size_t total = 0;
  for (const Source* file : files) total += file->bytes.size();
  // As many batches for each container, so that none waits for another's last.
  const std::size_t batches = containers_ * (total / (containers_ * max_batch_bytes) + 1);
  const std::size_t share = std::max(total / batches + 1, min_batch_bytes);
  std::deque<Batch> waiting;
  for (std::size_t first = 0, last = 0; first < files.size(); first = last) {
    for (std::size_t size = 0; last < files.size() && size < share; ++last) size += files[last]->bytes.size();
    waiting.push_back(Batch(files).subspan(first, last - first));
  }
  std::deque<std::pair<Batch, std::future<Result>>> running;
  while (!waiting.empty() || !running.empty()) {
    for (; !waiting.empty() && running.size() < 2 * containers_; waiting.pop_front()) {
      Options job = options_;

      job.input = encode(waiting.front());
      running.emplace_back(waiting.front(), pool_->detonate_async(guest::source("parse.py"), job));
    }
    const Batch batch = running.front().first;
    const Result result = running.front().second.get();
    running.pop_front();
    if (result.outcome == Outcome::cancelled) throw Cancelled();
    std::string_view output = result.out;
    std::size_t done = 0;
    while (done < batch.size() && take_answer(output, *batch[done])) ++done;
    // A file is blamed only when it had the limits to itself.
    if (done == 0) batch[done++]->refusal = explain(result);
    if (done < batch.size()) waiting.push_back(batch.subspan(done));
  }
}

}  // namespace husk::audit
