// The pool, its queue and the conversation, on an engine in memory.
#include "pool/lender.hpp"

#include <set>

#include "process/parallel.hpp"
#include "support/errors.hpp"
#include "support/fake_engine.hpp"
#include "support/sandbox.hpp"

namespace husk::test {
namespace {

struct FakePool {
  FakePool(const FakeEngine& engine, const PoolOptions& options)
      : container(options.container()),
        lender(
            {engine, container, {.pooled = true, .reuse = options.reuse_containers}, {.check_guards = false}},
            options) {}

  std::future<Result> start(Job job = {}, pool::LoanPtr loan = {}, Handles handles = {}) {
    return lender.run_async(
        std::make_shared<pool::Ticket>(std::move(job), std::move(handles), container, std::move(loan)));
  }

  Result run(Job job = {}, pool::LoanPtr loan = {}) { return start(std::move(job), std::move(loan)).get(); }

  ContainerOptions container;
  pool::Lender lender;
};

Job planned(const char* plan, Seconds timeout = 60s) {
  return {.args = {plan}, .timeout = timeout};
}

TEST_CASE("in memory a container serves one job or with reuse many and none is left", "[pool][threads]") {
  const bool reuse = GENERATE(false, true);
  const FakeEngine engine;
  std::vector<std::string> names(200);
  {
    FakePool pool(engine, {.size = 3, .reuse_containers = reuse, .max_queue = 2});
    process::in_parallel(names.size(), 8, [&](std::size_t i) { names[i] = pool.run().out; });
  }
  const std::set<std::string> different(names.begin(), names.end());
  CHECK(!different.contains(""));
  CHECK((reuse ? different.size() <= 3 : different.size() == names.size()));
  CHECK(engine.existing == 0);
}

TEST_CASE("in memory the counts follow the containers and the jobs", "[pool][threads]") {
  const FakeEngine engine;
  FakePool pool(engine, {.size = 2});
  const auto counts = [&] {
    const PoolCounts now = pool.lender.queue().counts();
    return fmt::format("{} idle, {} lent, {} waiting, {} started", now.idle, now.lent, now.waiting,
                       now.started);
  };
  pool.lender.queue().await_idle_workers();
  CHECK(counts() == "2 idle, 0 lent, 0 waiting, 2 started");
  const CancelToken token;
  std::vector<std::future<Result>> jobs(3);
  for (auto& job : jobs) job = pool.start(planned("wait"), {}, {.cancel = token});
  CHECK(eventually(10s, [&] { return counts() == "0 idle, 2 lent, 1 waiting, 2 started"; }));
  token.cancel();
  for (auto& job : jobs) CHECK(to_string(job.get().outcome) == "cancelled");
}

TEST_CASE("in memory submitted jobs pass a full queue and wake their caller for output and for the end",
          "[pool][threads]") {
  const FakeEngine engine;
  std::atomic<int> wakes = 0;
  FakePool pool(engine, {.size = 1, .reuse_containers = true, .max_queue = 1});
  const auto submit = [&](Job job, Handles handles) {
    return pool.lender.submit(
        std::make_shared<pool::Ticket>(std::move(job), std::move(handles), pool.container), [&] { ++wakes; });
  };
  const CancelToken token;
  std::string streamed;
  PendingJob first = submit(planned("wait"), {.cancel = token});
  PendingJob second = submit({}, {});
  PendingJob third = submit({}, {.on_out = [&](std::string_view bytes) { streamed += bytes; }});
  CHECK(!third.poll());
  CHECK(wakes == 0);

  token.cancel();
  REQUIRE(eventually(10s, [&] { return wakes == 4; }));
  CHECK(to_string(first.poll().value().outcome) == "cancelled");
  CHECK(second.poll().value().succeeded());
  CHECK(streamed.empty());
  const Result result = third.poll().value();
  CHECK_THAT(result.out, contains("fake-"));
  CHECK(streamed == result.out);
}

TEST_CASE("in memory a start that fails is tried again and one that keeps failing fails the jobs",
          "[pool][threads]") {
  FakeEngine engine;
  engine.starts_to_fail = 2;
  CHECK(FakePool(engine, {.size = 1}).run().out == "fake-3");

  engine.starts = 0;
  engine.starts_to_fail = 1000;
  FakePool failing(engine, {.size = 1, .expected_jobs = 0});
  CHECK(refusal(ErrorKind::sandbox_failed, [&] { failing.run(); }) == "fake-3 ended");
  CHECK(failing.lender.queue().counts().failed_starts == 3);
  engine.starts_to_fail = 0;
  CHECK(failing.run().succeeded());
}

TEST_CASE("in memory a start that can never work is not tried again", "[pool][threads]") {
  FakeEngine engine;
  engine.starts_to_fail = 1000;
  engine.start_error = ErrorKind::image_unusable;
  FakePool pool(engine, {.size = 1, .expected_jobs = 0});
  CHECK(refusal(ErrorKind::image_unusable, [&] { pool.run(); }) == "fake-1 ended");
}

TEST_CASE("in memory closing tries every container and names all that stay", "[pool][threads]") {
  FakeEngine engine;
  FakePool pool(engine, {.size = 3});
  pool.lender.queue().await_idle_workers();
  engine.removes = false;
  const Error error = error_of([&] { pool.lender.close(); });
  CHECK(to_string(error.kind()) == "cleanup_failed");
  for (const char* name : {"fake-1", "fake-2", "fake-3"}) {
    CHECK_THAT(error.what(), contains(name));
    CHECK_THAT(error.subject(), contains(name));
  }
}

TEST_CASE("in memory a loan keeps its container past a full queue and exchanges a broken one",
          "[pool][threads]") {
  const FakeEngine engine;
  FakePool pool(engine, {.size = 1, .max_queue = 1});
  const auto loan = std::make_shared<pool::Loan>();
  CHECK(pool.run({}, loan).out == "fake-1");
  auto other = pool.start();
  CHECK(pool.run({}, loan).out == "fake-1");
  CHECK(pool.run(planned("crash"), loan).signal == 11);
  CHECK(other.get().out == "fake-2");
  CHECK(pool.run({}, loan).out == "fake-3");
  pool.lender.queue().end(*loan);
  CHECK(pool.run().out == "fake-4");
}

TEST_CASE("in memory a job that breaks or stalls or overruns costs only its own result", "[pool][threads]") {
  const FakeEngine engine;
  FakePool pool(engine, {.size = 1, .reuse_containers = true, .start_timeout = 300ms});
  CHECK(refusal(ErrorKind::sandbox_failed, [&] { pool.run(planned("break")); }) == "fake-1 ended");
  const auto started = process::Clock::now();
  CHECK_THAT(refusal(ErrorKind::sandbox_failed, [&] { pool.run(planned("stall")); }),
             contains("script's files"));
  CHECK(process::Clock::now() - started < 20s);
  CHECK(pool.run(planned("wait", 50ms)).timed_out());
  CHECK(pool.run().succeeded());
}

}  // namespace
}  // namespace husk::test
