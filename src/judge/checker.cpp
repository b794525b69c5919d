#include "judge/checker.hpp"

#include <fmt/format.h>

#include "guest/source.hpp"
#include "judge/attempts.hpp"
#include "judge/verdict.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::judge {
namespace {

constexpr int crashed = 70;  // As in guest/run_checker.py.

/// Its last line, after a colon.
std::string last_words(const Result& result) {
  const std::string_view said = text::trim(text::trim(result.err).empty() ? result.out : result.err);
  return said.empty() ? "" : ": " + text::printable(said.substr(said.rfind('\n') + 1, 200));
}

}  // namespace

Checkers::Checkers(const PoolOptions& programs) : options_(programs), free_places_(programs.size) {
  options_.preload.clear();
  options_.env.clear();
  options_.observe = false;
  options_.expected_jobs = 0;
}

void Checkers::close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  place_freed_.notify_all();
  lock.unlock();
  if (pool_) pool_->close();
}

Checker::Checker(Checkers& checkers, const std::string& source, Seconds timeout, const CancelToken& cancel)
    : checkers_(checkers),
      job_{.code = std::string(guest::source("run_checker.py")),
           .args = {"input", "expected", "actual"},
           .files = {{"checker.py", source}},
           .timeout = timeout,
           .fair_timeout = true},
      cancel_(cancel) {
  std::unique_lock lock(checkers.mutex_);
  while (checkers.free_places_ == 0 && !checkers.closed_ && !cancel.cancelled())
    checkers.place_freed_.wait_for(lock, std::chrono::milliseconds(25));
  if (checkers.closed_ || cancel.cancelled()) throw Cancelled();
  if (!checkers.pool_) checkers.pool_.emplace(checkers.options_);
  lease_ = checkers.pool_->lease();
  --checkers.free_places_;
}

Checker::~Checker() {
  lease_.reset();
  const std::scoped_lock lock(checkers_.mutex_);
  ++checkers_.free_places_;
  checkers_.place_freed_.notify_one();
}

Fault Checker::decide(std::string input, std::string expected, std::string actual) {
  Job job = job_;
  job.files.push_back({"input", std::move(input)});
  job.files.push_back({"expected", std::move(expected)});
  job.files.push_back({"actual", std::move(actual)});
  const Result result = with_attempts(checkers_.options_, std::move(job), {}, [this](Job attempt) {
    return lease_->run(std::move(attempt), {.cancel = cancel_});
  });
  if (result.outcome == Outcome::cancelled) throw Cancelled();
  // One that prints its rejection would accept every answer.
  if (result.succeeded() && text::trim(result.out) != "False") return std::nullopt;
  if (result.exit_code == 1) return "the checker rejected it" + last_words(result);
  throw Error(
      ErrorKind::invalid_input,
      fmt::format("the checker gave no verdict ({}{}); have it exit with 0 to accept or 1 to reject, "
                  "whatever the program prints",
                  result.exit_code == crashed
                      ? "it crashed"
                      : why_failed(terms_of(job_), result).value_or("it exited with 0 after it printed"),
                  last_words(result)),
      "checker");
}

}  // namespace husk::judge
