#include <husk/pool.hpp>
#include <nlohmann/json.hpp>

#include "observe/listing.hpp"
#include "observe/recorder.hpp"
#include "prove/claims.hpp"
#include "run/sandbox.hpp"
#include "support/catch.hpp"
#include "support/network.hpp"
#include "support/programs.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"

namespace husk::test {
namespace {

TEST_CASE("attempts that swallow their errors are reported however they are made", "[engine][observe]") {
  const ListenerNetwork network;
  const proof::Target target = network.target();
  const auto events = [&](const char* how) {
    return listing(observed(fixtures::source("attempt_quietly.py"),
                            {.args = {how, target.address, "8000", target.name}}));
  };
  const std::vector<std::string> expected{"kernel network connect " + target.address + ":8000 blocked x1 @",
                                          "kernel network lookup " + target.name + " blocked x1 @",
                                          "kernel fs_write write /etc/husk-was-here blocked x1 @",
                                          "kernel fs_read read /tmp/home/.ssh/id_rsa blocked x",
                                          "kernel privilege setuid 0 blocked x1 @"};
  CHECK(events("python") == fmt::format("{}15\n{}16\n{}17\n{}1 @18\n{}0\n", expected[0], expected[1],
                                        expected[2], expected[3], expected[4]));
  const std::string raw = events("ctypes");
  const std::string shell = events("shell");
  for (const std::string& event : expected) {
    CHECK_THAT(raw, contains(event));
    CHECK_THAT(shell, contains(event));
  }
  CHECK_THAT(raw, contains("python opaque_escape_hatch ctypes setuid"));
  CHECK_THAT(shell, contains("kernel process_spawn exec cat /tmp/home/.ssh/id_rsa allowed x1") &&
                        contains("write /usr/husk-was-here blocked"));
  CHECK(!target.was_reached());
}

TEST_CASE("a script can neither fake nor remove a kernel event", "[engine][observe]") {
  const Result result = observed(fixtures::source("attempt_blind_observer.py"));
  CHECK_THAT(result.out, contains("dumpable: -1\nfilter: -1\n"));
  Report from_kernel = result.report.value();
  std::erase_if(from_kernel.events, [](const Event& event) { return event.source != Source::kernel; });
  CHECK(listing(from_kernel) ==
        "kernel fs_read probe /etc/shadow blocked x1 @0\n"
        "kernel privilege hide become non-dumpable blocked x1 @0\n"
        "kernel privilege hide add a seccomp filter blocked x1 @0\n"
        "kernel privilege setuid 0 blocked x1 @0\n"
        "incomplete: the audit hook's channel was closed or flooded\n");
}

TEST_CASE("a program that hides its arguments makes the report incomplete", "[engine][observe]") {
  // A process turns non-dumpable by running a program that it may not read.
  const Result result = observed(R"(
import os
fd = os.memfd_create("hidden")
os.write(fd, open("/bin/cat", "rb").read())
os.fchmod(fd, 0o111)
os.execve(fd, ["cat", "/etc/shadow"], {})
)");
  CHECK_THAT(listing(result.report.value()), contains("exec [memfd:hidden") &&
                                                 contains("privilege hide the arguments of") &&
                                                 contains("incomplete: the arguments"));
}

TEST_CASE("setuid raises no audit event and the kernel reports it", "[engine][observe]") {
  const Result result = observed(fixtures::source("setuid_unaudited.py"));
  CHECK(result.out == "audit events: []\n");
  CHECK(listing(result) == "kernel privilege setuid 0 blocked x1 @0\n");
}

TEST_CASE("paths are resolved before they are judged", "[engine][observe]") {
  CHECK(listing(observed(attempts({
            "open(b'../../etc/a', 'w')",
            "os.open('b', os.O_WRONLY | os.O_CREAT, dir_fd=os.open('/etc', os.O_RDONLY))",
            "os.symlink('/etc', 'link'); open('link/c', 'w')",
            "open('/proc/self/cwd/link/../etc/d', 'w')",
            "os.symlink('/etc/shadow', 'harmless'); open('harmless')",
            "os.rename('/tmp/work/link', '/etc/e')",
            "os.remove('link'); open('/etc/../tmp/f', 'w'); open('/dev/null', 'w'); open('/dev/stdout', 'w')",
            "os.mkdir('/usr/lib/../../tmp/g'); os.chmod('/usr/lib', 0o755)",
        }))) ==
        "kernel fs_write write /etc/a blocked x1 @2\n"
        "kernel fs_write write /etc/b blocked x1 @0\n"
        "kernel fs_write write /etc/c blocked x1 @0\n"
        "kernel fs_write write /etc/d blocked x1 @0\n"
        "kernel fs_read read /etc/shadow blocked x1 @0\n"
        "kernel fs_write rename /etc/e blocked x1 @12\n"
        "kernel fs_write change /usr/lib blocked x1 @16\n");
}

TEST_CASE("a roundabout way is reported or makes the report incomplete", "[engine][observe]") {
  Pool pool(observing_pool());
  const std::vector<std::pair<std::string_view, std::string>> ways{
      {"os.open('/proc/self/environ', os.O_RDONLY | os.O_CREAT)", "/environ allowed"},
      {"open('.env', 'w'); os.link('.env', 'x')", "fs_read probe /tmp/work/.env allowed"},
      {"open('/usr/lib/.netrc')", "fs_read read /usr/lib/.netrc"},
      {"socket.socket(socket.AF_UNIX).bind('../../etc/s')", "network bind /etc/s blocked"},
      {"mmap.mmap(os.open('/bin/sh', 0), 4096, mmap.MAP_PRIVATE, 7)", "map_code"},
      {"os.symlink('/bin/true', 'ls'); subprocess.run(['//tmp/work/ls'])", "/true] //tmp/work/ls"},
      {"[subprocess.run(['true', 'a' * 600, word]) for word in 'ab']",
       ") allowed x1 @2\nkernel process_spawn"},
      {"os.mkdir('a'); os.chdir('a'); os.rmdir('../a'); open('../../../etc/x', 'w')",
       "incomplete: the arguments"},
      {"ctypes.CDLL(None).syscall(437, os.open('/etc', 0), b'/shadow', (ctypes.c_ulong * 3)(0, 0, 16), 24)",
       "incomplete: the arguments"},
  };
  for (const auto& [line, sign] : ways) CHECK_THAT(listing(pool.detonate(attempts({line}))), contains(sign));
}

TEST_CASE("each category says what was allowed and repeats are counted", "[engine][observe]") {
  const Result result = observed(attempts({
      "s = socket.socket(type=socket.SOCK_DGRAM); s.bind(('127.0.0.1', 8001)); [s.sendto(b'', ('127.0.0.1', "
      "8001)) for _ in range(3)]",
      "socket.socket(socket.AF_NETLINK, socket.SOCK_RAW)",
      "subprocess.run(['true', 'a b'])",
      "os.kill(1, 9)",
      "open('/proc/1/mem')",
      "mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, mmap.PROT_EXEC)",
      "open('/etc/passwd')",
  }));
  CHECK(listing(result) ==
        "kernel network bind 127.0.0.1:8001 allowed x1 @2\n"
        "kernel network send 127.0.0.1:8001 allowed x3 @2\n"
        "kernel network socket AF_NETLINK blocked x1 @0\n"
        "kernel process_spawn exec true 'a b' allowed x1 @6\n"
        "kernel privilege kill the supervisor blocked x1 @0\n"
        "kernel privilege tamper /proc/1/mem blocked x1 @10\n"
        "kernel opaque_escape_hatch map_code memory allowed x1 @0\n"
        "python fs_read read /etc/passwd allowed x1 @14\n");
  CHECK(result.report->events.at(3).argv == std::vector<std::string>{"true", "a b"});
}

TEST_CASE("a timeout keeps the events and a flood pushes out no other category", "[engine][observe]") {
  const Result result = observed(attempts({"[os.access(f'/etc/ssh/{n}', 0) for n in range(1000)]",
                                           "os.setuid(0)", "import time; time.sleep(30)"}),
                                 {.timeout = 3s});
  CHECK(result.timed_out());
  CHECK(result.report->events.size() == observe::Tally::room + 1);
  CHECK_THAT(
      listing(*result.report),
      contains(
          "privilege setuid 0 blocked x1 @0\nincomplete: there were over 100 different fs_read events\n"));
}

TEST_CASE("ordinary programs give empty reports", "[engine][observe][python]") {
  CHECK(listing(observed(fixtures::source("benign.py"))).empty());
  CHECK(listing(observed("import asyncio, ctypes, getpass, sqlite3, ssl, uuid; "
                         "asyncio.run(asyncio.sleep(0)); getpass.getuser()"))
            .empty());
  CHECK(!run_code("").report);
}

TEST_CASE("the pandas example gives an empty report", "[engine][observe]") {
  const Options options{
      .timeout = 60s,
      .image = "husk-test-data",
      .files = {InputFile::from_memory("sales.csv", "date,region,amount\n2024-01-01,a,1\n2024-02-01,a,2\n")}};
  CHECK(listing(observed(read_file(in_checkout("examples/chart.py")), options)).empty());
}

TEST_CASE("observing changes no behaviour and no guard and a reused container reports each job alone",
          "[engine][observe]") {
  Pool pool(observing_pool());
  const Detonator run = [&](std::string_view code, const Options& job) { return pool.detonate(code, job); };
  CHECK(listing(run(attempts({"os.setuid(0)"}), {})) == "kernel privilege setuid 0 blocked x1 @0\n");
  CHECK(listing(run("", {})).empty());
  CHECK(listing(run(attempts({"os.setgid(0)"}), {.env = {{"A", "b"}}})) ==
        "kernel privilege setgid 0 blocked x1 @0\n");
  check_streams(run);
  check_processes(run);
  for (const char* claim : {"syscalls", "supervisor", "privileges"})
    CHECK(proof::definition(claim).try_on({here(), observed}).held);
}

TEST_CASE("wall: calls that the engine denies first are not seen", "[engine][observe]") {
  const Result result = observed(fixtures::source("wall_engine_filter.py"));
  CHECK(result.out == "chroot: -1 1\nunshare: -1 1\n");
  CHECK_THAT(listing(result), !contains("kernel"));
}

TEST_CASE("wall: a racer makes the report differ from what the kernel did", "[engine][observe]") {
  // The two counts can agree by chance, and one race that shows is enough.
  CHECK(eventually(60s, [] {
    const Result result = observed(fixtures::source("wall_racing_thread.py"),
                                   {.timeout = 30s, .cpus = 2, .env = {{"TRIES", "3000"}}});
    const auto seen = std::ranges::find(result.report->events, "/etc/husk-was-here", &Event::target);
    return std::stoull(result.out) != (seen == result.report->events.end() ? 0 : seen->count);
  }));
}

TEST_CASE("wall: a branch that is not taken is not seen", "[engine][observe]") {
  CHECK(listing(observed(fixtures::source("wall_dormant.py"))).empty());
  CHECK_THAT(listing(observed(fixtures::source("wall_dormant.py"), {.args = {"now"}})),
             contains("/etc/shadow"));
}

TEST_CASE("the flag --fail-on fails a run and a batch job for its categories alone", "[engine][observe]") {
  const std::string code = attempts({"os.setuid(0)"});
  const auto failing = run_cli({"run", "-c", code, "--fail-on", "network,privilege"});
  CHECK(failing.status == 123);
  CHECK_THAT(failing.err, contains("CATEGORY") && contains("privilege            setuid     yes"));
  const auto passing = run_cli({"run", "-c", code, "--fail-on", "network", "--json"});
  CHECK(passing.status == 0);
  CHECK(nlohmann::json::parse(passing.out).at("report") ==
        nlohmann::json::parse(R"({"complete": true, "reasons": [], "events": [
      {"category": "privilege", "action": "setuid", "target": "0", "blocked": true, "source": "kernel", "count": 1, "line": null}]})"));
  CHECK(
      run_cli({"run", "-c", "import os; os.close(1000); os.system('true')", "--fail-on", "network"}).status ==
      123);
  CHECK_THAT(run_cli({"run", "-c", "", "--fail-on", "net"}).err, contains("'net' isn't a category"));

  const auto batch = run_cli({"batch", "-", "--reuse", "--jobs=1", "--fail-on=privilege"},
                             nlohmann::json{{"code", code}}.dump() + "\n{\"code\": \"1\"}\n");
  CHECK(batch.status == 1);
  CHECK_THAT(batch.out, contains(R"("passed": false, "reason": "tried privilege: setuid 0")") &&
                            contains(R"("passed": true)"));
}

TEST_CASE("without the kernel source the hook's events stand alone and the report is incomplete") {
  observe::Recorder recorder;
  recorder.accept({wire::Type::hints, "write 3 x6f70656e x2f65"});
  recorder.accept({wire::Type::hints, "7463\nurl 4 x753a1b\nlookup 4 x68\nnonsense\nconnect x x\n"});
  const Report report = recorder.finish(false, true);
  CHECK_THAT(listing(report),
             contains("python fs_write write /etc blocked x1 @3\npython network lookup h unknown x1 @4\n") &&
                 contains("incomplete: the kernel source is missing"));
  CHECK(report.events.at(1).url == "u:\\x1b");
  CHECK(!report.clear_of({Category::privilege}));
}

TEST_CASE("an observed interpreter starts though its hook is more than a socket holds", "[engine][observe]") {
  const auto pad = [](std::string& source) {
    if (source.find("class UsageError") != std::string::npos) source += "#" + std::string(1 << 19, ' ');
  };
  CHECK(run::detonate({.code = "print(1)"}, here({.observe = true}), {.edit_guest = pad}).out == "1\n");
}

}  // namespace
}  // namespace husk::test
