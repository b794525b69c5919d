// Pods that don't start, with the real cluster's own words.
#include <husk/pool.hpp>

#include "process/deadline.hpp"
#include "support/cluster.hpp"
#include "support/errors.hpp"
#include "support/sandbox.hpp"

namespace husk::test {
namespace {

/// Requires that the error comes without the timeout's help, and that no pod is left. Returns its message.
std::string start_failure(ErrorKind kind, const Options& options, const std::string& sed = "") {
  const KubectlWrapper wrapper(sed);
  const process::Deadline timeout = process::after(options.start_timeout);
  const std::string message = refusal(kind, [&] { run_code("pass", options); });
  CHECK(!process::passed(timeout));
  const auto watch = wrapper.calls("--watch");
  if (!watch.empty()) CHECK(kubectl_says({"get", "pods", "--output=name", watch[0].at(6)}).empty());
  return message;
}

TEST_CASE("a pod that no node can take says what it lacks", "[engine][cluster]") {
  CHECK_THAT(
      start_failure(ErrorKind::engine_unavailable, {}, "s/^spec:/&\\n  nodeSelector: {absent: label}/"),
      contains("no node can take the pod") && contains("node affinity/selector"));
}

TEST_CASE("an image that isn't there or can't be pulled is named", "[engine][cluster]") {
  CHECK_THAT(start_failure(ErrorKind::image_unusable, {.image = "husk-absent"}),
             contains("there is no image husk-absent on the node"));
  // The node's own loopback, in the cluster's network.
  CHECK_THAT(start_failure(ErrorKind::image_unusable, {.image = "127.0.0.1:9/husk-absent"}),
             contains("can't pull 127.0.0.1:9/husk-absent") && contains("connection refused"));
  CHECK_THAT(start_failure(ErrorKind::image_unusable, {.image = "pause:local"}),
             contains("has no Python that can be run"));
}

TEST_CASE("what the API server refuses gets its cause and remedy", "[engine][cluster]") {
  CHECK_THAT(start_failure(ErrorKind::engine_unavailable, {.memory = GiB(11)}),
             contains("quota has no room") && contains("limits.memory"));
  CHECK_THAT(start_failure(ErrorKind::engine_unavailable, {.kubernetes_namespace = "default"}),
             contains("a permission is missing") && contains("--namespace"));
  CHECK_THAT(start_failure(ErrorKind::invalid_input, {.runtime = "absent"}),
             contains("no such RuntimeClass"));
  CHECK_THAT(start_failure(ErrorKind::engine_unavailable, {}, "/allowPrivilegeEscalation/d"),
             contains("an admission policy refuses it") && contains("restricted"));
  const ScopedVariable administrator("KUBECONFIG", variable("HUSK_TEST_ADMIN"));
  CHECK_THAT(start_failure(ErrorKind::invalid_input, {.kubernetes_namespace = "absent"}),
             contains("no such namespace"));
}

TEST_CASE("a permission that is missing only for a later step is named", "[engine][cluster]") {
  const std::string step = GENERATE("--watch", "exec");
  const KubectlWrapper as_nobody(
      "",
      fmt::format(R"([[ " $* " != *" {} "* ]] || set -- --kubeconfig "$HUSK_TEST_ADMIN" --as nobody "$@")",
                  step));
  CHECK_THAT(start_failure(ErrorKind::engine_unavailable, {}),
             contains(step == "exec" ? "can't reach the pod" : "can't watch pods") &&
                 contains("a permission is missing"));
}

TEST_CASE("a pool has one watch and starts its pods at a bounded rate", "[engine][cluster]") {
  const KubectlWrapper wrapper;
  PoolOptions options = PoolOptions::like(here({.memory = MiB(64), .cpus = 0.2}));
  options.size = 6;
  Pool pool(options);
  pool.wait_until_ready();
  CHECK(wrapper.calls("--watch").size() == 1);
  CHECK(wrapper.calls("get").size() <= 3);  // With the sweeps.
  const auto created = wrapper.calls("create");
  REQUIRE(created.size() == 6);
  // Half a second, less what a busy machine may take to start the first.
  CHECK(std::stod(created.back()[0]) - std::stod(created.front()[0]) > 0.25);
  CHECK_THAT(refusal(ErrorKind::invalid_input, [&] { pool.detonate("pass", {.timeout = 25h}); }),
             contains("only 24 hours"));
}

}  // namespace
}  // namespace husk::test
