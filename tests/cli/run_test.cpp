#include <husk/version.hpp>
#include <nlohmann/json.hpp>

#include <csignal>
#include <random>

#include "support/catch.hpp"
#include "support/sandbox.hpp"
#include "support/wrapper.hpp"

namespace husk::test {
namespace {

using nlohmann::json;

constexpr const char* sleeper = "import time; print('up'); time.sleep(60)";

TEST_CASE("help has examples and version has the version") {
  CHECK_THAT(run_cli({"--help"}).out, contains("Examples:"));
  CHECK_THAT(run_cli({"run", "--help"}).out, contains("Examples:") && contains("--timeout"));
  CHECK(run_cli({"--version"}).out == "husk " + std::string(version()) + "\n");
}

TEST_CASE("a wrong call exits with 125 and names the fault in JSON too") {
  using Words = std::vector<std::string>;
  auto [args, cause] = GENERATE(table<Words, std::string>({
      {{"run"}, "give one script"},
      {{"run", "a.py", "-c", "1"}, "give one script"},
      {{"run", "absent.py"}, "No such file"},
      {{"run", "-c", "1", "--memory", "512"}, "--memory: '512' isn't a size"},
      {{"run", "-c", "1", "--cpus", "nan"}, "--cpus"},
      {{"run", "-c", "1", "--env", "HOME"}, "NAME=VALUE"},
      {{"run", "-c", "1", "--engine", "sh"}, "neither docker nor podman"},
      {{"run", "-c", "1", "--network=host"}, "--network"},
  }));
  args.emplace_back("--json");
  const auto finished = run_cli(args);
  CHECK(finished.status == 125);
  CHECK_THAT(finished.err, contains("husk: ") && contains(cause));
  CHECK(json::parse(finished.out).at("error").at("kind") == "invalid_input");
}

TEST_CASE("husk run exits like timeout and docker run and says why", "[engine]") {
  const auto [code, flag, status, remark] = GENERATE(table<std::string, std::string, int, std::string>({
      {"raise SystemExit(7)", "--json", 7, ""},
      {"import os; os.kill(os.getpid(), 15)", "--json", 143, "husk: the script was killed by signal 15\n"},
      {sleeper, "--timeout=300ms", 124,
       "husk: the script was stopped at the time limit of 0.3 s; raise it with --timeout\n"},
      {"b'1' * (400 << 20)", "--memory=128m", 137,
       "husk: the script ran out of memory at the limit of 128 MiB; raise it with --memory\n"},
      {"print('x' * 2000)", "--max-output=1k", 137,
       "husk: the script was stopped at the output limit of 1 KiB; raise it with --max-output\n"},
  }));
  const auto finished = run_cli({"run", "-c", code, flag});
  CHECK(finished.status == status);
  CHECK(finished.err == remark);
}

TEST_CASE("husk run passes on stdin and variables and the words after two dashes", "[engine]") {
  const auto finished = run_cli({"run", "-c", "import os, sys; print(input(), os.environ['A'], sys.argv[1:])",
                                 "--env", "A=[b,c]", "--json", "--", "[x,y]", "", "--help"},
                                "in\n");
  const json result = json::parse(finished.out);
  CHECK(result.at("stdout") == "in [b,c] ['[x,y]', '', '--help']\n");
  CHECK(result.at("exit_code") == 0);
  CHECK(run_cli({"run", "-"}, "import sys; print(repr(sys.stdin.read()), '\\x1b]0;')").out == "'' \x1b]0;\n");
}

TEST_CASE("with 2>&1 the streams keep their order and a redirected stdin is a file", "[engine]") {
  const TempFolder folder;
  const auto finished = process::run({{"sh", "-c", R"({ read -r first; "$@" 2>&1; cat; } <"$0")",
                                       folder.write("in", "first\n123"), HUSK_CLI, "run", "-c",
                                       "import os, sys\nfor c in os.read(0, os.fstat(0).st_size).decode(): "
                                       "print(c); print('e', file=sys.stderr)"}});
  CHECK(finished.out == "1\ne\n2\ne\n3\ne\n");
}

TEST_CASE("a prompt works at a terminal which gets no escape but colours", "[engine]") {
  const auto finished =
      process::run({{"python3", in_checkout("tests/cli/terminal.py"), "name? ", "Ada\n", HUSK_CLI, "run",
                     "-c", R"(print('\x1b]52;c;eA==\a\x1b[32m' + input('name? ')))"},
                    {"NO_COLOR="}});
  CHECK(finished.status == 0);
  CHECK(finished.out == "name? Ada\r\n\\x1b]52;c;eA==\\x07\x1b[32mAda\r\n\x1b[0m");
}

TEST_CASE("Ctrl-C and SIGTERM end the container", "[engine]") {
  const ClientWrapper wrapper;
  const int signal = GENERATE(SIGINT, SIGTERM);
  process::Child cli({{HUSK_CLI, "run", "-c", sleeper, "--timeout=60"}, {"PATH=" + wrapper.path()}});
  REQUIRE(read_until(cli.out, "up\n") == "up\n");
  kill(-cli.pid(), signal);
  CHECK(process::finish(cli).status == 128 + signal);
  CHECK(wrapper.existing().empty());
}

TEST_CASE("a caller that is killed at any moment leaves no container running", "[engine]") {
  const ClientWrapper wrapper;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the moments are to be repeatable
  for (int round = 0; round < 6; ++round) {
    process::Child cli({{HUSK_CLI, "run", "-c", sleeper, "--timeout=60"}, {"PATH=" + wrapper.path()}});
    if (round == 0) REQUIRE(read_until(cli.out, "up\n") == "up\n");
    std::this_thread::sleep_for(std::chrono::milliseconds(random() % 400));
    cli.kill();
  }
  std::this_thread::sleep_for(2s);
  // A busy engine may still be starting one, which then ends at once. The scripts would run for a minute.
  CHECK(eventually(5s, [&] { return wrapper.running().empty(); }));
}

TEST_CASE("a frozen caller leaves no container running", "[engine]") {
  const ClientWrapper wrapper;
  process::Child cli({{HUSK_CLI, "run", "-c", sleeper, "--timeout=1"}, {"PATH=" + wrapper.path()}});
  REQUIRE(read_until(cli.out, "up\n") == "up\n");
  kill(cli.pid(), SIGSTOP);
  CHECK(eventually(6s, [&] { return wrapper.running().empty(); }));
  kill(cli.pid(), SIGCONT);
  CHECK(process::finish(cli).status == 124);
}

TEST_CASE("a closed pipe ends the run quietly", "[engine]") {
  const ClientWrapper wrapper;
  process::Child cli(
      {{HUSK_CLI, "run", "-c", "import time\nfor _ in range(900): print('y'); time.sleep(0.01)"},
       {"PATH=" + wrapper.path()}});
  read_until(cli.out, "y\n");
  cli.out.close();
  const auto finished = process::finish(cli);
  CHECK(finished.status == 141);
  CHECK(finished.err.empty());
  CHECK(wrapper.existing().empty());
}

TEST_CASE("a missing default image is built once and a failed pull names --from-host", "[engine]") {
  // The stand-in has no images and reaches no registry.
  const ClientWrapper empty(R"(case "$1" in
    pull) echo 'pull refused' >&2; exit 1 ;;
    ps) exit 0 ;;
    *) echo 'Error: No such image: any' >&2; exit 1 ;;
  esac)");
  const auto finished = run_cli({"run", "-c", "", "--image=husk-python"}, "", {"PATH=" + empty.path()});
  CHECK(finished.status == 125);
  CHECK_THAT(finished.err, contains("building it once from python:3.13-slim") && contains("--from-host"));
}

TEST_CASE("a missing module brings a hint that names no package", "[engine]") {
  const std::string said = run_cli({"run", "-c", "import reqeusts"}).err;
  CHECK_THAT(said.substr(said.find("husk: ")), contains("husk image build") && !contains("reqeusts"));
}

TEST_CASE("husk run says what it left out and what it discarded", "[engine]") {
  const TempFolder folder;
  folder.write("p/.env", "TOKEN=made-up");
  folder.write("p/in.txt", "in");
  const std::string project = folder.path() / "p";
  const std::string script = folder.write("p/copy.py", "open('out.txt', 'w').write(open('in.txt').read())");
  const auto discarding = run_cli({"run", script, "--file", project + ":."});
  CHECK(discarding.status == 0);
  CHECK_THAT(discarding.err, contains("left out '.env'") && contains("discarded 'out.txt': pass --out DIR"));

  const auto keeping =
      run_cli({"run", script, "--file", project + "/in.txt", "--out", folder.path() / "new/out", "--json"});
  CHECK(json::parse(keeping.out).at("files") == json::parse(R"([{"path": "out.txt", "size": 2}])"));
  CHECK(read_file(folder.path() / "new/out/out.txt") == "in");
}

}  // namespace
}  // namespace husk::test
