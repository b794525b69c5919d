// A stand-in client breaks down in each way at each stage. docs/testing.md has the table of these faults.
#include <sys/resource.h>
#include <unistd.h>

#include <fmt/format.h>

#include <future>

#include "faults/stand_in.hpp"
#include "process/descriptor.hpp"
#include "support/catch.hpp"
#include "support/leaks.hpp"

namespace husk::test {
namespace {

using namespace std::chrono_literals;
using wire::Type;

// What a busy machine may add to a bound. Every hang lasts for a minute.
constexpr Seconds slack = 10s;

/// The sound answers, up to so many bytes in all.
std::vector<std::string> first_bytes(std::size_t count) {
  std::vector<std::string> answers;
  for (const std::string& answer : sound_answers()) {
    if (count > 0) answers.push_back(answer.substr(0, count));
    count -= std::min(count, answer.size());
  }
  return answers;
}

/// Where each sound frame begins. Together these are the stages of a run.
std::vector<std::size_t> stages() {
  wire::Decoder decoder;
  for (const std::string& answer : sound_answers()) decoder.feed(answer);
  std::vector<std::size_t> starts;
  std::size_t offset = 0;
  while (const auto next = decoder.next())
    starts.push_back(std::exchange(offset, offset + 5 + next->payload.size()));
  return starts;
}

std::vector<std::string> after_go(const std::string& bytes) {
  auto answers = sound_answers();
  answers.back() = bytes;
  return answers;
}

struct Fault {
  Plan plan;
  std::string ending;
  Seconds bound{};
  std::string says{};
  Options options{};
};

/// Runs them side by side, since most only wait. Only cleanup_failed may leave a container.
void check_faults(std::vector<Fault> faults, bool pooled = false) {
  CAPTURE(pooled);
  for (Fault& fault : faults) fault.plan.pooled = pooled;
  StandIn docker;
  const LeakWatch leaks;
  std::vector<std::future<Observed>> runs;
  for (const Fault& fault : faults) {
    runs.push_back(std::async(std::launch::async, [&] { return docker.run(fault.plan, fault.options); }));
    // Starting all at once would eat into their deadlines.
    runs.back().wait_for(fault.bound == 0s && !pooled ? 2s : 200ms);
  }
  std::size_t reported = 0;
  for (std::size_t i = 0; i < faults.size(); ++i) {
    const Observed seen = runs[i].get();
    INFO(fmt::format("fault {}, {} with an engine that {}: {}", i, faults[i].plan.then, faults[i].plan.engine,
                     seen.message));
    CHECK(seen.ending == faults[i].ending);
    CHECK(seen.took.count() < (faults[i].bound + slack).count());
    CHECK_THAT(seen.message, contains(faults[i].says));
    if (seen.ending == "cleanup_failed") ++reported;
  }
  CHECK(docker.containers() == reported);
  CHECK(leaks.found().empty());
}

TEST_CASE("the stand-in client gives a success when nothing is broken", "[faults]") {
  const Result result = StandIn().run({}).result;
  CHECK(result.succeeded());
  CHECK(result.out == "hi");
  REQUIRE(result.files.size() == 1);
  CHECK(result.files[0].content == "abcd");
}

TEST_CASE("a client that ends at any stage or inside any frame is sandbox_failed", "[faults][threads]") {
  std::vector<Fault> faults;
  for (const std::size_t stage : stages()) {
    faults.push_back({{first_bytes(stage), "die"}, "sandbox_failed", 0s, "exited with 137"});
    faults.push_back({{first_bytes(stage), "desert"}, "sandbox_failed", 1s, "exited with 1"});
    for (const std::size_t into : {0U, 3U, 6U}) {
      faults.push_back({{first_bytes(stage + into), "exit"}, "sandbox_failed", 0s, "exited with 0"});
    }
  }
  // The result is whole by then.
  for (const char* then : {"die", "desert"}) faults.push_back({{.then = then}, "exited", 1s});
  faults.push_back({{after_go(""), "die", "saw-oom"}, "out_of_memory"});
  check_faults(faults, GENERATE(false, true));
}

TEST_CASE("frames that are oversized or out of order or senseless are sandbox_failed", "[faults]") {
  const std::string done = fields_frame(Type::done, "unlisted=0");
  const std::string file = exit_frame() + fields_frame(Type::file, "name=a size=4");
  const std::string oversized("o\0\x10\0\x01", 5);
  const auto sound = sound_answers();
  std::vector<Fault> faults;
  const auto rejected = [&](std::vector<std::string> answers, const char* says) {
    faults.push_back({{std::move(answers)}, "sandbox_failed", 0s, says});
  };
  rejected({"Hello from Docker!\n"}, "isn't a frame");
  rejected({oversized}, "isn't a frame");
  rejected({sound[1]}, "out of order");
  rejected({sound[2]}, "out of order");
  rejected({sound[0], sound[0]}, "out of order");
  rejected({frame(Type::facts)}, "without its machine");
  rejected(after_go(oversized), "isn't a frame");
  rejected(after_go(frame(Type::go)), "isn't a frame");
  rejected(after_go(done), "out of order");
  rejected(after_go(exit_frame(256) + exit_frame() + done), "out of order");
  rejected(after_go(exit_frame() + frame(Type::out, "late") + done), "out of order");
  rejected(after_go(fields_frame(Type::credit, "bytes=1")), "never got");
  rejected(after_go(frame(Type::exit, "status=0")), "cut short");
  rejected(after_go(exit_frame(-1) + done), "for the number status");
  for (const int status : {0x80, 0x7f, 0x109, 0x10000})
    rejected(after_go(exit_frame(status) + done), "impossible");
  rejected(after_go(file + done), "another size");
  rejected(after_go(file + frame(Type::data, "abcde") + done), "another size");
  rejected(after_go(exit_frame() + fields_frame(Type::file, "name=a size=99999999999")), "more files");
  check_faults(faults, GENERATE(false, true));
}

TEST_CASE("an engine that dies or hangs at any stage ends the run in bounded time", "[faults][slow]") {
  const Options brief{.timeout = 2s, .start_timeout = 3s};
  std::vector<Fault> faults;
  const auto starts = stages();
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const auto answers = first_bytes(starts[i]);
    const bool running = i == 2 || i == 3;
    faults.push_back({{answers, "hang"}, running ? "timed_out" : "sandbox_failed", 3s, "", brief});
    faults.push_back({{answers, "hang", "frozen"}, "cleanup_failed", 13s, "docker rm -fv husk-", brief});
    faults.push_back({{answers, "lose-engine", "dead"}, "cleanup_failed", 0s, "docker rm -fv husk-"});
  }
  Options large = brief;
  large.files = {InputFile::from_memory("large", std::string(MiB(8).bytes, 'x'))};
  faults.push_back({{first_bytes(starts[2]), "hang"}, "sandbox_failed", 3s, "`start_timeout`", large});
  faults.push_back({{first_bytes(starts[2]), "die"}, "sandbox_failed", 0s, "exited with 137", large});
  faults.push_back({{after_go(""), "die"}, "sandbox_failed", 0s, "", {.input = large.files[0].content}});
  faults.push_back({{after_go(""), "babble"}, "timed_out", 3s, "", brief});
  faults.push_back({{.then = "hang"}, "exited", 5s});
  faults.push_back({{.then = "die", .engine = "removes-and-hangs"}, "exited", 4s});
  faults.push_back({{.then = "die", .engine = "refuses"}, "cleanup_failed", 10s, "resource busy"});
  // A frozen engine comes first in the list, so that the others start while it waits.
  std::ranges::stable_partition(faults, [](const Fault& fault) { return fault.bound >= 10s; });
  check_faults(faults);
}

TEST_CASE("a failed cleanup keeps the message of the breakdown before it, at any stage", "[faults]") {
  std::vector<Fault> faults;
  for (const std::size_t stage : {stages()[0], stages()[2], stages()[3]}) {
    faults.push_back({{first_bytes(stage), "lose-engine", "dead"}, "cleanup_failed", 0s, "unexpected EOF"});
  }
  check_faults(faults);
}

TEST_CASE("cancelling ends a run that hangs at any stage", "[faults][threads]") {
  const bool pooled = GENERATE(false, true);
  const CancelToken token;
  std::vector<Fault> faults;
  for (const std::size_t stage : stages()) {
    faults.push_back({{first_bytes(stage), "hang"}, "cancelled", 3s, "", {.cancel = token}});
  }
  const auto canceller = std::async(std::launch::async, [&] {
    std::this_thread::sleep_for(1s);
    token.cancel();
  });
  check_faults(faults, pooled);
  canceller.wait();
}

TEST_CASE("with SIGCHLD ignored a warning is no failure and silence is no success", "[faults][slow]") {
  const auto old_handler = std::signal(SIGCHLD, SIG_IGN);
  check_faults({{{.then = "die", .engine = "crashes"}, "cleanup_failed", 10s},
                {{.engine = "warns"}, "exited"},
                {{after_go(exit_frame()), "die"}, "sandbox_failed"}});
  std::signal(SIGCHLD, old_handler);
}

/// Takes all descriptors but `spare`.
class Hoard {
 public:
  explicit Hoard(std::size_t spare) {
    getrlimit(RLIMIT_NOFILE, &old_);
    const rlimit low{128, old_.rlim_max};
    setrlimit(RLIMIT_NOFILE, &low);
    while (process::Descriptor one{open("/dev/null", O_RDONLY | O_CLOEXEC)}) held_.push_back(std::move(one));
    held_.resize(held_.size() - spare);
  }
  Hoard(const Hoard&) = delete;
  Hoard& operator=(const Hoard&) = delete;
  ~Hoard() { setrlimit(RLIMIT_NOFILE, &old_); }

 private:
  rlimit old_{};
  std::vector<process::Descriptor> held_;
};

TEST_CASE("with few descriptors a run is refused with the remedy or goes well", "[faults]") {
  StandIn docker;
  const LeakWatch leaks;
  for (std::size_t spare = 0; spare < 9; ++spare) {
    const auto call = docker.prepare({.then = "die"});
    const Observed seen = observe([&] {
      const Hoard hoard(spare);
      return call();
    });
    INFO(spare << " to spare: " << seen.message);
    CHECK(seen.ending == (spare < 6 ? "sandbox_failed" : "exited"));
    if (spare < 6) CHECK_THAT(seen.message, contains("ulimit -n"));
    CHECK(docker.containers() == 0);
    CHECK(leaks.found().empty());
  }
}

TEST_CASE("a removal outlasts a shortage of descriptors", "[faults][threads]") {
  StandIn docker;
  const auto starve = [](std::string_view) {
    const Hoard hoard(0);
    std::this_thread::sleep_for(2s);
  };
  const Observed seen =
      docker.run({after_go(frame(Type::out, "hi")), "hang"}, {.timeout = 300ms, .on_out = starve});
  CHECK(seen.ending == "timed_out");
  CHECK(docker.containers() == 0);
}

}  // namespace
}  // namespace husk::test
