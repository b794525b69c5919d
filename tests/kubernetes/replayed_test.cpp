// What needs no cluster: statuses as a cluster gives them, and a kubectl that stands in.
#include <husk/image.hpp>

#include "engine/kubernetes/diagnosis.hpp"
#include "engine/kubernetes/manifest.hpp"
#include "json/syntax.hpp"
#include "judge/attempts.hpp"
#include "support/environment.hpp"
#include "support/errors.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"

namespace husk::test {
namespace {

namespace k8s = engine::kubernetes;

k8s::Status pod_with(std::string_view status) {
  return k8s::status_of(json::parse(fmt::format(R"({{"spec": {{"nodeName": "n"}}, "status": {}}})", status)),
                        false);
}

k8s::Status ended_with(std::string_view reason, int code) {
  return pod_with(fmt::format(
      R"({{"containerStatuses": [{{"name": "sandbox", "state": {{"terminated": {{"reason": "{}", "exitCode": {}}}}}}}]}})",
      reason, code));
}

TEST_CASE("only a supervisor that the kernel killed for memory makes a pod out of memory", "[kubernetes]") {
  CHECK(ended_with("OOMKilled", 137).killed_for_memory());
  CHECK(!ended_with("OOMKilled", 0).killed_for_memory());
  CHECK(!ended_with("Error", 137).killed_for_memory());
}

TEST_CASE("a pod is lost with its node and when the kubelet evicts it", "[kubernetes]") {
  const auto with_readiness = [](std::string_view containers) {
    return pod_with(fmt::format(R"({{"conditions": [{{"type": "Ready", "status": "False"}},
                                                     {{"type": "ContainersReady", "status": "{}"}}]}})",
                                containers));
  };
  CHECK(with_readiness("True").loss == "its node doesn't answer");
  CHECK(with_readiness("False").loss.empty());
  const auto error = k8s::diagnose_pod({}, "p", pod_with(R"({"reason": "Evicted", "message": "low\u001b"})"));
  CHECK((error && error->kind() == ErrorKind::sandbox_failed));
  CHECK_THAT(error ? error->what() : "", contains("on the node n was lost (Evicted: low\\x1b)"));
}

TEST_CASE("a job's first death by a signal is no verdict, also after pods were lost", "[kubernetes]") {
  // Each letter is an attempt: lost, killed or passed. The last one taken is what the caller gets.
  const auto taken = [](std::string_view fates) {
    std::size_t count = 0;
    const auto run = [&](Job /*job*/) {  // NOLINT(performance-unnecessary-value-param): as a pool takes it
      const char fate = fates.at(count++);
      if (fate == 'l') throw Error(ErrorKind::sandbox_failed, "lost");
      Result result;
      if (fate == 'k') result.signal = SIGKILL;
      return result;
    };
    PoolOptions pool;
    pool.engine = Engine::kubernetes;
    try {
      judge::with_attempts(pool, {}, {}, run);
    } catch (const Error&) {
      return fmt::format("{}, an error", fates.substr(0, count));
    }
    return std::string(fates.substr(0, count));
  };
  CHECK(taken("lkp") == "lkp");
  CHECK(taken("llkp") == "llkp");
  CHECK(taken("kkp") == "kk");
  CHECK(taken("lllp") == "lll, an error");
}

TEST_CASE("all that a webhook adds to a pod is found", "[kubernetes]") {
  CHECK(k8s::additions_to(json::parse(R"({"spec": {
    "containers": [{"name": "sandbox"}, {"name": "relay"}, {"name": "proxy"}], "initContainers": [{"name": "relay"}],
    "volumes": [{"name": "tmp"}, {"name": "token"}], "hostNetwork": true, "hostIPC": false}})")) ==
        "the container proxy, the container relay, the volume token, hostNetwork");
}

TEST_CASE("only an image that names its registry is pulled", "[kubernetes]") {
  for (const char* name : {"registry.example/husk", "registry:5000/husk:1"}) CHECK(k8s::names_registry(name));
  for (const char* name : {"husk-python", "python:3.13", "team/husk:1.0", "localhost/husk-python"})
    CHECK(!k8s::names_registry(name));
}

/// The error of a run, and the calls that were made, where kubectl is this shell code.
std::pair<std::string, std::string> run_with_kubectl(const std::string& script) {
  const TempFolder folder;
  folder.write_program("kubectl", "#!/bin/sh\nprintf '%s\\n' \"$*\" >>\"${0%/*}/calls\"\n" + script);
  const auto finished = process::run(
      {{"env", "-u", "KUBERNETES_SERVICE_HOST", "-u", "HUSK_NAMESPACE", "PATH=" + folder.path().string(),
        HUSK_CLI, "run", "--engine=kubernetes", "-c", "pass"}});
  CHECK(finished.status == 125);
  return {finished.err, read_file(folder.path() / "calls")};
}

TEST_CASE("without a context kubectl is not sent to look for a cluster", "[kubernetes]") {
  const auto [error, calls] = run_with_kubectl("echo 'error: current-context must exist' >&2; exit 1");
  CHECK_THAT(error, contains("kubectl has no current context"));
  CHECK(std::ranges::count(calls, '\n') == 1);
}

TEST_CASE("a cluster that is down is named and every call keeps to the first context", "[kubernetes]") {
  const auto [error, calls] = run_with_kubectl(R"(
[ "$1" != config ] || { printf 'first\nspace'; exit; }
echo 'The connection to the server cluster was refused - did you specify the right host or port?' >&2; exit 1)");
  CHECK_THAT(error, contains("the cluster isn't answering") && !contains("didn't remove"));
  CHECK_THAT(calls, contains("--context=first --namespace=space create"));
}

TEST_CASE("a cluster is asked for no image and no namespace that can't be one", "[kubernetes]") {
  CHECK_THAT(refusal(ErrorKind::invalid_input, [] { list_images(Engine::kubernetes); }),
             contains("set --engine to docker or podman"));
  CHECK_THAT(
      refusal(ErrorKind::invalid_input, [] { Options{.kubernetes_namespace = "a\nb"}.container().check(); }),
      contains("--namespace"));
}

}  // namespace
}  // namespace husk::test
