// Pods that are taken away, and callers that are.
#include <husk/batch.hpp>
#include <husk/pool.hpp>

#include <csignal>

#include "engine/driver.hpp"
#include "engine/kubernetes/client.hpp"
#include "gate/weakening.hpp"
#include "support/cluster.hpp"
#include "support/errors.hpp"
#include "support/session.hpp"

namespace husk::test {
namespace {

const std::string name_and_sleep =
    "import os, time; os.write(1, os.uname().nodename.encode()); time.sleep(60)";

void evict(const std::string& pod) {
  const std::string name_space = kubectl_says({"get", "pod", pod, "--output=jsonpath={.metadata.namespace}"});
  admin_says(
      {"create", "--raw", fmt::format("/api/v1/namespaces/{}/pods/{}/eviction", name_space, pod),
       "--filename=-"},
      fmt::format(R"({{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {{"name": "{}"}}}})", pod));
}

void signal_stream(const KubectlWrapper& wrapper, int signal) {
  REQUIRE(kill(std::stoi(wrapper.calls("exec").back().at(1)), signal) == 0);
}

/// Requires that there is an error and no result, and that the pod is gone. Returns the message.
std::string error_after(const std::function<void(const std::string& pod)>& mishap, Seconds timeout = 50s) {
  std::string pod;
  Options options{.timeout = timeout};
  options.on_out = [&](std::string_view name) { mishap(pod = name); };
  const std::string message = refusal(ErrorKind::sandbox_failed, [&] { run_code(name_and_sleep, options); });
  CHECK(!pod_exists(pod));
  return message;
}

TEST_CASE("an eviction or a stream that breaks or stalls is an error and no result", "[engine][cluster]") {
  const KubectlWrapper wrapper;
  CHECK_THAT(error_after(evict), contains("was lost") && contains("Eviction"));
  CHECK_THAT(error_after([&](const auto&) { signal_stream(wrapper, SIGKILL); }),
             contains("ended before the script's result was known"));
  CHECK_THAT(error_after([&](const auto&) { signal_stream(wrapper, SIGSTOP); }, 2s),
             contains("stopped answering"));
}

TEST_CASE("a batch runs a job again whose pod was evicted", "[engine][cluster]") {
  const KubectlWrapper wrapper;
  auto batch = std::async(std::launch::async, [] {
    return run_batch({{.code = "import time; open('/tmp/running', 'w'); time.sleep(4)"}},
                     {.each = here(), .jobs = 1});
  });
  REQUIRE(eventually(30s, [&] { return !wrapper.calls("--stdin").empty(); }));
  const std::string pod = wrapper.calls("--stdin")[0].at(6);
  kubectl_says({"exec", pod, "--container=sandbox", "--", "python3", "-c",
                "import os, time\nwhile not os.path.exists('/tmp/running'): time.sleep(0.02)"});
  evict(pod);
  const BatchSummary summary = batch.get();
  CHECK(summary.all_passed());
  CHECK(wrapper.calls("--stdin").size() >= 2);
}

TEST_CASE("a pod that is killed whole for memory ends as out_of_memory", "[engine][cluster]") {
  // As on cgroup v2, where the kubelet has the kernel kill all of a container's processes together.
  const Weakening supervisor_first{
      .guest = {{"file.write(b\"1000\")  #", "pass  #"},
                {"self._started = time.monotonic()\n        self._wall",
                 "self._ballast = b'x' * (80 << 20); self._started = time.monotonic()\n        self._wall"}}};
  const Result result = run_weakened("x = b'x' * (200 << 20)", supervisor_first, here({.memory = MiB(128)}));
  CHECK(result.outcome == Outcome::out_of_memory);
  CHECK(!result.cpu_time);  // The supervisor didn't live to give it.
}

TEST_CASE("a pod's life is bounded by its use", "[engine][cluster]") {
  const auto hours_of = [](const std::string& pod) {
    return std::stoi(kubectl_says({"get", "pod", pod, "--output=jsonpath={.spec.activeDeadlineSeconds}"})) /
           3600;
  };
  const auto hours_in = [&](Session session) {
    return hours_of(session.run("import os; print(os.uname().nodename, end='')").out);
  };
  int hours = 0;
  run_code("import os; os.write(1, os.uname().nodename.encode()); import time; time.sleep(3)",
           {.on_out = [&](std::string_view pod) { hours = hours_of(std::string(pod)); }});
  CHECK(hours == 1);
  PoolOptions options = PoolOptions::like(here());
  options.size = 1;
  Pool pool(options);
  pool.wait_until_ready();
  CHECK(hours_in(pool.session()) == 49);
  pool.wait_until_ready();
  CHECK(hours_in(pool.session({.lifetime = 100h})) == 101);
}

TEST_CASE("no pod is left by a caller that is killed", "[engine][cluster]") {
  const KubectlWrapper wrapper;
  process::Child running({{HUSK_CLI, "run", "--timeout=50", "-c", name_and_sleep}});
  process::Child starting({{HUSK_CLI, "run", "-c", name_and_sleep}});
  REQUIRE(eventually(30s, [&] { return wrapper.calls("create").size() == 2; }));
  starting.kill();
  const std::string pod = read_until(running.out, "husk-");
  REQUIRE(pod_exists(pod));
  running.kill();
  for (const auto& watch : wrapper.calls("--watch"))
    CHECK(
        eventually(20s, [&] { return kubectl_says({"get", "pods", "--output=name", watch.at(6)}).empty(); }));
  CHECK(!pod_exists(pod));
}

TEST_CASE("a sweep takes pods that are over and no caller's live pod", "[engine][cluster]") {
  const auto make = [](std::int64_t start_by, std::string_view code, std::string_view more = "",
                       std::string_view label = "husk.caller") {
    const std::string name = engine::new_container_name();
    create_plain_pod(name, fmt::format(R"({{"{}": "other", "husk.start-by": "{}"}})", label, start_by), code,
                     more);
    return name;
  };
  const std::string sleep = "import time; time.sleep(120)";
  const std::string nowhere = "nodeSelector: {absent: label}";
  const std::string live = make(1, sleep);
  const std::string not_husks = make(1, "", "", "app");
  const std::string awaited = make(engine::kubernetes::unix_time(), "", nowhere);
  const std::string ended = make(engine::kubernetes::unix_time(), "");
  kubectl_says({"wait", "--for=condition=Ready", "pod/" + live});
  kubectl_says({"wait", "--for=jsonpath={.status.phase}=Succeeded", "pod/" + not_husks});
  const std::string forgotten = make(1, "", nowhere);
  const engine::Driver& driver = engine::driver_for(here().container());
  CHECK(eventually(20s, [&] { return (driver.sweep(), !pod_exists(ended)); }));
  CHECK(!pod_exists(forgotten));
  for (const std::string& name : {live, not_husks, awaited}) {
    CHECK(pod_exists(name));
    driver.remove(name);
  }
}

}  // namespace
}  // namespace husk::test
