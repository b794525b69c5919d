#include <nlohmann/json.hpp>

#include <husk/prove.hpp>

#include "prove/claims.hpp"
#include "support/catch.hpp"
#include "support/network.hpp"
#include "support/sandbox.hpp"
#include "support/wrapper.hpp"
#include "text/junit.hpp"

namespace husk::test {
namespace {

using nlohmann::json;

/// Bash that takes a flag out of the arguments, with so many words after it, and puts others in its place.
std::string replacing(const std::string& flag, int values, const std::string& with = "") {
  return fmt::format(R"(args=(); while (($#)); do
    if [ "$1" = {} ]; then shift {}; args+=({}); else args+=("$1"); shift; fi
  done; set -- "${{args[@]}}")",
                     flag, values + 1, with);
}

/// Runs `husk prove` behind the wrapper, and returns the ids of the claims that failed.
std::string failed_claims(const std::string& bash) {
  const ClientWrapper wrapper(bash);
  const auto finished = run_cli({"prove", "--json"}, "", {"PATH=" + wrapper.path()});
  INFO(finished.out);
  CHECK(finished.status == 1);
  CHECK(wrapper.existing().empty());
  std::string ids;
  const json proof = json::parse(finished.out);
  for (const json& claim : proof.at("claims")) {
    if (claim.at("held") != false) continue;
    CHECK(claim.at("remedy").is_string());
    ids += (ids.empty() ? "" : " ") + claim.at("id").get<std::string>();
  }
  return ids;
}

std::string parsed_by_python(const std::string& xml, const std::string& expression) {
  const auto parsed = process::run(
      {{"python3", "-c",
        "import sys, xml.etree.ElementTree as E; r = E.parse(sys.stdin.buffer); print(" + expression + ")"}},
      {.input = process::input_of(xml)});
  return parsed.out + parsed.err;
}

TEST_CASE("husk prove holds and reports each claim and leaves nothing", "[engine]") {
  const ClientWrapper wrapper;
  const TempFolder folder;
  const auto finished = run_cli({"prove", "--memory=1g", "--junit", folder.path() / "proof.xml"}, "",
                                {"PATH=" + wrapper.path()});
  INFO(finished.out);
  CHECK(finished.status == 0);
  CHECK_THAT(finished.out, contains("the memory limit is 1 GiB") && contains("The kernel is shared"));
  CHECK(parsed_by_python(read_file(folder.path() / "proof.xml"),
                         "len(r.findall('.//testcase')), r.find('.//failure')") ==
        fmt::format("{} None\n", proof::definitions().size() + 1));
  CHECK(wrapper.existing().empty());
}

TEST_CASE("husk prove names the claim behind a wrapper that drops a flag", "[engine]") {
  const auto [flag, values, claims] = GENERATE(table<std::string, int, std::string>({
      {"--user", 1, "privileges"},
      {"--cap-drop=ALL", 0, "privileges"},
      {"--security-opt=no-new-privileges", 0, "privileges"},
      {"--read-only", 0, "filesystem writable"},
      {"--tmpfs", 1, "writable scratch inodes limits"},
      {"--cpus", 1, "cpu limits"},
      {"--pids-limit", 1, "processes limits"},
      {"--memory", 1, "memory limits"},
      {"--memory-swap", 1, "memory limits"},
  }));
  CHECK(failed_claims(replacing(flag, values)) == claims);
}

TEST_CASE("husk prove names the network behind a wrapper that replaces it", "[engine]") {
  const ListenerNetwork network;
  CHECK(failed_claims(replacing("--network", 1, "--network " + network.name())) == "network");
}

TEST_CASE("husk prove names the flags that cannot be seen from inside and cleans up without --rm",
          "[engine]") {
  CHECK(failed_claims(replacing("--rm", 0) + "\n" + replacing("--log-driver", 1, "--log-driver json-file")) ==
        "log cleanup aftermath");
}

TEST_CASE("the README has each claim with its fixture and the gate has a test for it") {
  const std::string readme = read_file(in_checkout("README.md"));
  const std::string gate = read_file(in_checkout("tests/gate/gate_test.cpp"));
  std::string rows;
  for (const proof::Definition& claim : proof::definitions()) {
    rows += fmt::format("| {} | `{}` | `gate {}` |\n", claim.statement, claim.fixture, claim.id);
    CHECK_THAT(gate, contains(fmt::format("\"gate {}: ", claim.id)));
  }
  CHECK_THAT(readme, contains("| --- | --- | --- |\n" + rows + "\n"));
}

TEST_CASE("any bytes stay text in a JUnit report") {
  const std::string hostile = "]]><x a=\"&\x1b\xff\xef\xbf\xbf";
  const std::string xml =
      text::junit_head("s", 1, 1, 0) +
      text::junit_case("s", {hostile, text::JunitCase::Status::failure, hostile, hostile}) +
      std::string(text::junit_tail);
  CHECK(parsed_by_python(xml, "ascii(r.find('.//failure').text)") == R"(']]><x a="&\\x1b\\xff\ufffd')"
                                                                     "\n");
}

}  // namespace
}  // namespace husk::test
