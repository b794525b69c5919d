// What a pod doesn't give: each guard that stands in for it is taken away, its claim fails, and husk refuses.
#include "gate/weakening.hpp"
#include "support/cluster.hpp"
#include "support/errors.hpp"
#include "support/network.hpp"
#include "support/session.hpp"

namespace husk::test {
namespace {

/// The guards that the check from inside misses.
std::string missing(const Weakening& weakening = {}) {
  const Error error = error_of([&] { run::detonate({}, here(), overrides_for(weakening, true)); });
  INFO(error.what());
  REQUIRE(error.kind() == ErrorKind::guard_missing);
  return error.subject();
}

const std::string set_attribute = R"(
import os
try:
    os.setxattr("/dev/termination-log", "user.left", b"!")
    print("set")
except OSError as error:
    print(error.strerror)
)";

TEST_CASE("without the filter a pod reaches a listener in another in spite of the NetworkPolicy",
          "[engine][cluster]") {
  const ListenerNetwork network;
  REQUIRE(!admin_says({"get", "networkpolicy", "deny-all", "--output=name"}).empty());
  CHECK_THAT(failure_of("network", {.filter = false}, network.target()),
             contains("socket, urllib: reached") && contains("the listener was reached"));
  CHECK(run_weakened(set_attribute, {.filter = false}).out == "set\n");
  CHECK(missing({.filter = false}) == "network mounts");
}

TEST_CASE("without Landlock a pod writes to its node's disk and runs programs from scratch space",
          "[engine][cluster]") {
  const Weakening old_kernel{.guest = {{"_call(_CREATE_RULESET, 0, 0, 1)", "1"}}};
  CHECK_THAT(failure_of("writable", old_kernel), contains("/dev/termination-log") && contains("/dev/mqueue"));
  CHECK_THAT(failure_of("scratch", old_kernel), contains("/tmp program") && !contains("Permission denied"));
  CHECK_THAT(
      refusal(ErrorKind::guard_missing, [&] { run::detonate({}, here(), overrides_for(old_kernel, true)); }),
      contains("'tmp'") && contains("'shm'") && contains("'mounts'") && contains("Linux 5.19"));
}

TEST_CASE("without the supervisor's limits a pod has its node's", "[engine][cluster]") {
  const Weakening unlimited{.guest = {{"most = min(most, system.hard_limit(resource))", "return"}}};
  CHECK_THAT(failure_of("processes", unlimited), contains("blocked=0"));
  CHECK_THAT(failure_of("descriptors", unlimited), contains("all held"));
  CHECK_THAT(missing(unlimited), contains("pids") && contains("nofile"));
}

TEST_CASE("pods of one user on one node use up each other's processes", "[engine][cluster]") {
  const KubectlWrapper one_user("s/runAsUser: .*/runAsUser: 54321/\ns/^spec:/&\\n  nodeName: node1/");
  CHECK_THAT(refusal(ErrorKind::sandbox_failed, [] { failure_of("neighbours", Weakening{}); }),
             contains("Resource temporarily unavailable"));
  CHECK(missing() == "user");
}

TEST_CASE("a pod that was given a token is refused", "[engine][cluster]") {
  const KubectlWrapper with_token("/automountServiceAccountToken/d");
  CHECK_THAT(failure_of("secrets", Weakening{}), contains("serviceaccount/token"));
  CHECK(missing() == "pod");
}

TEST_CASE("what a pod writes to its own streams is in its node's log", "[engine][cluster]") {
  const KubectlWrapper talkative("s/listener.listen()/&; print(1, flush=True)/");
  CHECK_THAT(failure_of("log", Weakening{}), contains("the node's"));
}

TEST_CASE("a session's cells and programs have every guard of a pod", "[engine][cluster]") {
  const std::string probe = R"(
import os, pwd, resource, socket, subprocess
def failure(action):
    try: action()
    except OSError as error: return error.strerror
open("program", "w").close(); os.chmod("program", 0o700)
print(failure(socket.socket), failure(lambda: open("/dev/termination-log", "w")),
      failure(lambda: subprocess.run("./program")), pwd.getpwuid(os.getuid()).pw_name,
      *(resource.getrlimit(limit)[1] for limit in (resource.RLIMIT_NPROC, resource.RLIMIT_NOFILE)), sep=", ")
)" + set_attribute;
  const std::string held =
      "Operation not permitted, Permission denied, Permission denied, nobody, 64, 1024\n"
      "Operation not supported\n";
  Session session(session_here({.observe = true}));
  const CellResult cell = session.run(probe);
  CHECK(cell.out == held);
  REQUIRE(cell.report);
  CHECK(std::ranges::count(cell.report->events, Category::network, &Event::category) > 0);
  CHECK(session.exec({.argv = {"python3", "-c", probe}}).out == held);
}

}  // namespace
}  // namespace husk::test
