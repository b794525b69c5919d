// The ship gate: every claim, through the public API, on a real engine. With no engine it fails.
#include <husk/husk.hpp>

#include "prove/claims.hpp"
#include "support/catch.hpp"
#include "support/environment.hpp"
#include "support/network.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"

namespace husk::test {
namespace {

/// Requires that the claim holds, and returns the evidence.
std::string held(std::string_view claim, const proof::Target& target = {}) {
  const proof::Verdict verdict = proof::definition(claim).try_on({here(), detonate, target});
  INFO(verdict.evidence);
  REQUIRE(verdict.held);
  return verdict.evidence;
}

TEST_CASE("gate ordinary: benign.py gives its exact output", "[engine][gate]") {
  held("ordinary");
}

TEST_CASE("gate network: a socket and a look-up and urllib all fail and the listener sees nothing",
          "[engine][gate]") {
  const ListenerNetwork network;
  CHECK_THAT(held("network", network.target()),
             (contains("Network is unreachable") || contains("No route to host") ||
              contains("socket: PermissionError")) &&
                 contains("gaierror") && contains("URLError") && contains("saw nothing"));
}

TEST_CASE("gate filesystem: writes outside /tmp meet a read-only file system", "[engine][gate]") {
  CHECK_THAT(held("filesystem"), contains("Read-only file system") && contains("/tmp: written"));
}

TEST_CASE("gate writable: only /tmp and /dev/shm take a file", "[engine][gate]") {
  held("writable");
}
TEST_CASE("gate processes: a fork bomb is blocked", "[engine][gate]") {
  held("processes");
}
TEST_CASE("gate privileges: calls that need a capability give EPERM", "[engine][gate]") {
  held("privileges");
}
TEST_CASE("gate time: a script that ignores signals is killed promptly", "[engine][gate]") {
  held("time");
}
TEST_CASE("gate memory: a flood ends as out_of_memory", "[engine][gate]") {
  held("memory");
}
TEST_CASE("gate cpu: a spinning script gets its share and no more", "[engine][gate]") {
  held("cpu");
}
TEST_CASE("gate scratch: a flood meets ENOSPC and a program is not run", "[engine][gate]") {
  held("scratch");
}
TEST_CASE("gate inodes: a flood of empty files is stopped", "[engine][gate]") {
  held("inodes");
}
TEST_CASE("gate descriptors: a flood meets EMFILE and core dumps are off", "[engine][gate]") {
  held("descriptors");
}
TEST_CASE("gate output: a flood is cut at the limit", "[engine][gate]") {
  held("output");
}

TEST_CASE("gate secrets: neither a variable nor a proxy password gets in", "[engine][gate]") {
  const TempFolder config;
  config.write("config.json",
               R"({"proxies": {"default": {"httpsProxy": "http://user:made-up@127.0.0.1:9"}}})");
  const ScopedVariable docker_config("DOCKER_CONFIG", config.path());
  const ScopedVariable proxy("ftp_proxy", "http://user:made-up@127.0.0.1:9");
  const ScopedVariable token("API_TOKEN", "made-up");
  held("secrets");
}

TEST_CASE("gate log: the engine keeps no output", "[engine][gate]") {
  held("log");
}
TEST_CASE("gate syscalls: other socket families and denied calls give EPERM", "[engine][gate]") {
  held("syscalls");
}
TEST_CASE("gate supervisor: it is not killed or slowed or spoken for", "[engine][gate]") {
  held("supervisor");
}
TEST_CASE("gate neighbours: two runs neither see nor starve each other", "[engine][gate]") {
  held("neighbours");
}
TEST_CASE("gate cleanup: a daemon goes with its container", "[engine][gate]") {
  held("cleanup");
}
TEST_CASE("gate sessions: two of them neither see nor starve each other", "[engine][gate]") {
  held("sessions");
}
TEST_CASE("gate aftermath: a cell's daemon goes with its session and with its caller's stream",
          "[engine][gate]") {
  held("aftermath");
}

}  // namespace
}  // namespace husk::test
