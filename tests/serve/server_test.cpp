// `husk serve` on a real engine.
#include <csignal>

#include "serve/calls.hpp"
#include "support/catch.hpp"
#include "support/private_engine.hpp"
#include "support/sandbox.hpp"
#include "support/wrapper.hpp"

namespace husk::test {
namespace {

const serve::http::Fields streamed{{"Accept", "application/x-ndjson"}};

std::string job(std::string_view code, json::Object more = {}) {
  more.push_back({"code", code});
  return json::to_text(more);
}

std::string sleeper(int seconds) {
  return job(fmt::format("import time; print('up'); time.sleep({}); print('done')", seconds));
}

TEST_CASE("a server on TCP judges jobs for its token alone and keeps its limits and its log clean",
          "[engine][serve]") {
  const TempFolder folder;
  const Served server(folder.path(), {"--listen=127.0.0.1:0", "--jobs=1", "--timeout=5", "--max-body=9m",
                                      "--token-file", folder.write("token", "hush-token\r\n")});
  Caller stranger(server.address, {{"Authorization", "Bearer hush-toke"}});
  for (const char* path : {"/metrics", "/openapi.json", "/hush-path"})
    CHECK(stranger.ask("GET", path).head.status == 401);
  CHECK(stranger.ask("POST", "/v1/run", job("")).head.status == 401);
  CHECK(stranger.ask("GET", "/healthz").head.status == 200);
  CHECK(stranger.ask("GET", "/healthz", "ballast").head.status == 400);

  Caller caller(server.address, {{"Authorization", "Bearer hush-token"}});
  const auto run = [&](std::string body) {
    return caller.ask("POST", "/v1/run?hush-query", std::move(body));
  };
  const Answer judged = run(R"({"id": 7, "code": "def f(x): print('hush-output'); return 2 * x", "cases": [
      {"call": "f", "arguments": [2], "expect": 4}, {"call": "f", "arguments": [3], "expect": 7}]})");
  CHECK_THAT(judged.body, contains(R"("id": 7, )") && contains(R"({"id": 1, "passed": true)"));
  CHECK_THAT(judged.at("reason"), contains("case '2'"));
  const std::string container = job("import socket; print(socket.gethostname())");
  CHECK(run(container).at("stdout") != run(container).at("stdout"));
  CHECK(run(job("while True: pass", {{"timeout_s", json::Number{"0.2"}}})).at("reason") ==
        "timed out after 0.2 s");

  for (const auto& [key, value] : json::Object{{"timeout_s", 6},
                                               {"memory", "257m"},
                                               {"max_output", "9m"},
                                               {"pids", 65},
                                               {"cpus", 2},
                                               {"tmp_size", "65m"},
                                               {"image", "other"},
                                               {"runtime", "other"},
                                               {"script", "main.py"},
                                               {"expected_output", "1"}}) {
    for (const char* route : {"/v1/run", "/v1/detonate"}) {
      const Answer refused = caller.ask("POST", route, job("", {{key, value}}));
      CHECK(refused.head.status == 400);
      CHECK_THAT(refused.at("error.message"), contains(key));
    }
  }
  for (const auto& [key, value] : json::Object{{"pids", 1}, {"max_files", -1}, {"max_output", "0k"}}) {
    CHECK_THAT(caller.ask("POST", "/v1/detonate", job("", {{key, value}})).at("error.message"),
               contains("the request's " + key));
  }
  CHECK_THAT(run(R"({"code": "", "files": [{"name": "a", "path": "b"}]})").body, contains("from the host"));
  CHECK_THAT(run(R"({"code": "", "note": )" + std::string(501, '[') + std::string(501, ']') + "}").body,
             contains("nested over 500"));
  CHECK_THAT(run(std::string(4'000'001, ',')).body, contains("limit of 4000000 JSON values"));
  CHECK(caller.ask("GET", "/v1/run").head.field("allow") == "POST");

  const std::vector<std::string> remotely{"run", "--server", server.address.url(), "-c", "print(42)"};
  CHECK(run_cli(remotely, "", {"HUSK_TOKEN=hush-token"}).out == "42\n");
  CHECK_THAT(run_cli(remotely).err, contains("set HUSK_TOKEN"));
  CHECK_THAT(caller.ask("GET", "/metrics").body,
             contains(R"(husk_jobs_total{outcome="timed_out"} 1)") &&
                 contains(R"(husk_requests_total{route="other",status="401"} 1)") && !contains("hush"));
  CHECK_THAT(server.log(), contains(" POST /v1/run 200 ") && contains("ms timed_out\n") && !contains("hush"));
}

TEST_CASE("run_code says Failed only where the program is at fault", "[engine][serve]") {
  const TempFolder folder;
  const Served server(folder.path(), {"--reuse", "--timeout=1", "--memory=64m", "--max-output=1m"});
  Caller caller(server.address);
  const auto run = [&](std::string_view code, json::Object more = {}) {
    more.insert(more.begin(), {"language", "python"});
    return caller.ask("POST", "/run_code", job(code, std::move(more)));
  };
  const auto ending = [&](std::string_view code, json::Object more = {}) {
    const Answer answer = run(code, std::move(more));
    if (answer.at("status") == "SandboxError") return "SandboxError " + answer.at("message");
    return fmt::format("{} {} {}", answer.at("status"), answer.at("run_result.status"),
                       answer.at("run_result.return_code"));
  };
  const char* const hog = "x = b'1' * (100 << 20)";
  CHECK(ending("", {{"run_timeout", 60}, {"memory_limit_MB", 1024}}) == "Success Finished 0");
  CHECK(ending("1 / 0") == "Failed Finished 1");
  CHECK(ending({"\0", 1}) == "Failed Finished 1");
  CHECK(ending("import os; os.abort()") == "Failed Finished -6");
  CHECK(ending("while True: pass", {{"run_timeout", json::Number{"0.2"}}}) ==
        "Failed TimeLimitExceeded null");
  CHECK(ending(hog, {{"memory_limit_MB", 40}}) == "Failed Finished -9");
  CHECK(ending("x = b'1' * (20 << 20)", {{"memory_limit_MB", 20}}) == "Failed Finished -9");
  const char* const fill_in_thread =
      "import threading; threading.Thread(target=open('big', 'wb').write, args=[bytes(17 << 20)]).start()";
  const char* const fill_shared =
      "import mmap; f = open('/dev/shm/big', 'w+b'); f.truncate(5 << 20); "
      "mmap.mmap(f.fileno(), 0).write(bytes(5 << 20))";
  const json::Object much_stdin{{"memory_limit_MB", 64}, {"stdin", std::string(MiB(12).bytes, 'x')}};
  for (const auto& [got, cap] :
       {std::pair{ending("import time; time.sleep(3)"), "--timeout"},
        {ending(hog, {{"memory_limit_MB", 1024}}), "--memory"},
        {ending("print('x' * (2 << 20))"), "--max-output"},
        {ending("open('big', 'wb').write(bytes(17 << 20))"), "--tmp-size"},
        {ending("x = b'1' * (50 << 20)", much_stdin), "--memory"},
        {ending(fill_in_thread), "--tmp-size"},
        {ending(fill_shared), "--tmp-size"},
        {ending("import os\nwhile True: os.dup(0)"), "open files"},
        {ending("open('../a', 'w')", {{"fetch_files", json::Array{"../a"}}}), "'../a'"},
        {ending("", {{"language", "cpp"}}), "'cpp'"}}) {
    CHECK_THAT(got, contains("SandboxError") && contains(cap));
  }
  const Answer files = run("import main; open('out', 'w').write(input() + main.x)",
                           {{"stdin", "a"},
                            {"files", json::Object{{"main.py", "eD0nYic="}, {"none", nullptr}}},
                            {"fetch_files", json::Array{"./out", "main.py", "absent"}}});
  CHECK(files.at("files") == R"({"./out": "YWI=", "main.py": "eD0nYic="})");
  CHECK(caller.ask("POST", "/run_code", "{}").head.status == 422);
}

TEST_CASE("a job that the wall clock stops before it has had its time gets no verdict", "[engine][serve]") {
  // Real starvation takes 30 s to end a job, so the supervisor is told 0.2 s in place of those.
  const ClientWrapper impatient(R"sh([ "$1" != run ] || exec < <(PATH=/usr/bin:$PATH exec python3 -I -S -c '
import os, sys
while data := os.read(0, 1 << 20):
    sys.stdout.buffer.write(data.replace(b"wall_us=30000000", b"wall_us=00200000"))
    sys.stdout.buffer.flush()' 2>/dev/null))sh");
  const TempFolder folder;
  const Served server(folder.path(), {"--jobs=1", "--reuse", "--timeout=3"}, {"PATH=" + impatient.path()});
  Caller caller(server.address);
  const char* const code = "import time; time.sleep(60)";
  const Answer fusion =
      caller.ask("POST", "/run_code", job(code, {{"language", "python"}, {"run_timeout", 3}}));
  CHECK(fusion.at("status") == "SandboxError");
  CHECK(fusion.at("run_result") == "null");
  CHECK_THAT(fusion.at("message"), contains("was starved"));
  const Answer judged = caller.ask("POST", "/v1/run", job(code));
  CHECK(judged.head.status == 500);
  CHECK_THAT(judged.at("error.message"), contains("was starved"));
}

TEST_CASE("a run through a server has the streams and files and endings of one without", "[engine][serve]") {
  const TempFolder folder;
  const Served server(folder.path(), {"--reuse"});
  const std::string url = server.address.url();
  folder.write("in/data.bin", std::string("\0\xff", 2));
  folder.write("in/.env", "KEY=1");
  std::filesystem::create_directory(folder.path() / "in/empty");
  const std::string latin = folder.write(
      "caf\xc3\xa9.py", "# coding: latin-1\nimport sys; print('\xe9', sys.argv); sys.exit('\xe9')");
  const std::string out = folder.path() / "out";
  const auto seen = [&](std::vector<std::string> words, const std::string& where) {
    std::filesystem::remove_all(out);
    folder.write("out/taken", "mine");
    words.insert(words.begin(), "run");
    const auto finished = run_cli(words, std::string(MiB(3).bytes, '\xfe'), {"HUSK_SERVER=" + where});
    const bool made = std::filesystem::exists(out + "/a/b");
    return std::vector{std::to_string(finished.status.value_or(-1)), finished.out, finished.err,
                       read_file(out + "/taken"), made ? read_file(out + "/a/b") : ""};
  };
  for (const auto& [code, words] : std::vector<std::pair<std::string, std::vector<std::string>>>{
           {"1", {latin, "--", "\xff", ""}},
           {"0",
            {"-c",
             "import sys, os; b = sys.stdin.buffer.read(); os.write(1, b[:3]); print(len(b), "
             "os.environ['A'])",
             "--env=A=1"}},
           {"122",
            {"-c",
             "import os, shutil; print(sorted(os.listdir('in'))); os.mkdir('a'); shutil.copy('in/data.bin', "
             "'a/b'); open('taken', 'w')",
             "--file", folder.path() / "in", "--out", out}},
           {"124", {"-c", "import time; print('so far'); time.sleep(9)", "--timeout=0.3"}},
           {"137", {"-c", "x = b'1' * (100 << 20); print('not stopped')", "--memory=64m"}},
           {"137", {"-c", "print('x' * 2000)", "--max-output=1k"}},
           {"123", {"-c", "import os; os.system('true')", "--fail-on=process_spawn"}}}) {
    const auto remote = seen(words, url);
    CHECK(remote[0] == code);
    CHECK(remote == seen(words, ""));
  }

  process::Child talk({{HUSK_CLI, "run", "--server", url, "-c", "while True: print(input().upper())"}});
  for (const auto& [line, answer] : {std::pair{"one\n", "ONE\n"}, {"two\n", "TWO\n"}}) {
    process::write_all(talk.in.get(), line);
    CHECK(read_until(talk.out, "\n") == answer);
  }
  kill(talk.pid(), SIGINT);
  CHECK(talk.wait(process::after(10s)));
  CHECK(talk.status() == 130);
  CHECK(eventually(5s, [&] { return text::contains(server.log(), "ms cancelled\n"); }));
}

TEST_CASE("each route's answers are what the OpenAPI document says", "[engine][serve]") {
  // The MCP SDK brings jsonschema.
  const auto python = std::filesystem::path(HUSK_CLI).parent_path() / "mcp-1/bin/python";
  if (!std::filesystem::exists(python)) FAIL(python.string() + " is missing: `./dev test` installs it");
  const TempFolder folder;
  const Served server(folder.path(),
                      {"--listen=127.0.0.1:0", "--reuse", "--token-file", folder.write("token", "token")});
  const auto finished =
      process::run({{python, in_checkout("tests/serve/contract.py"), server.address.authority(), "token"}},
                   {.timeout = 120s});
  INFO(finished.err);
  CHECK(finished.status == 0);
}

TEST_CASE("sessions are bounded and apart and end with their containers", "[engine][serve]") {
  const TempFolder folder;
  const ClientWrapper wrapper;
  Served server(folder.path(), {"--jobs=1", "--max-sessions=2", "--timeout=600"}, {"PATH=" + wrapper.path()});
  Caller caller(server.address);
  const auto open = [&](std::string body) {
    return "/v1/sessions/" + caller.ask("POST", "/v1/sessions", std::move(body)).at("id");
  };
  const std::string first = open("");
  const std::string second = open("");
  CHECK(caller.ask("POST", "/v1/sessions").head.status == 429);
  caller.ask("POST", first + "/run", job("x = 42"));
  CHECK(caller.ask("POST", second + "/run", job("x")).at("exception.name") == "NameError");
  CHECK(caller.ask("GET", first + "/files/%2e%2e/../etc/passwd").head.status == 400);
  CHECK(caller.ask("GET", first + "/files//etc/passwd").head.status == 400);

  const auto begin_sleep = [&](const std::string& session) {
    auto sleeping = std::make_unique<Caller>(server.address, streamed);
    sleeping->begin("POST", session + "/run", sleeper(500));
    sleeping->await("up");
    return sleeping;
  };
  begin_sleep(first).reset();
  CHECK(caller.ask("POST", first + "/run", job("x")).at("value") == "42");
  const auto sleeping = begin_sleep(second);
  CHECK(caller.ask("DELETE", second).head.status == 204);
  CHECK_THAT(sleeping->await().body, contains(R"("outcome": "cancelled")"));

  const std::string brief = open(R"({"idle_timeout_s": 0.5})");
  CHECK(eventually(20s,
                   [&] { return text::contains(caller.ask("GET", "/metrics").body, "husk_sessions 1\n"); }));
  const Answer ended = caller.ask("POST", brief + "/run", job(""));
  CHECK(ended.head.status == 410);
  CHECK(ended.at("error.subject") == "idle_timeout");
  server.signal(SIGTERM);
  CHECK(server.exit_code() == 0);
  CHECK(wrapper.existing().empty());
  CHECK_THAT(server.log(), contains("/v1/sessions/{id}/run 200") && !contains(first));
}

TEST_CASE("a hang-up cancels a job and SIGTERM lets the others finish", "[engine][serve]") {
  const TempFolder folder;
  const ClientWrapper wrapper;
  Served server(folder.path(), {"--jobs=1", "--max-queue=0", "--timeout=600"}, {"PATH=" + wrapper.path()});
  std::optional<Caller> quitter(std::in_place, server.address, streamed);
  quitter->begin("POST", "/v1/run", sleeper(500));
  CHECK(quitter->await("\n").body.starts_with(R"({"stdout": "up)"));
  Caller slow(server.address, streamed);
  Caller queued(server.address);
  Caller late(server.address);
  const auto await_waiting = [&](int count) {
    REQUIRE(eventually(10s, [&] {
      return text::contains(late.ask("GET", "/metrics").body, fmt::format("husk_jobs_waiting {}\n", count));
    }));
  };
  slow.begin("POST", "/v1/run", sleeper(2));
  await_waiting(1);
  queued.begin("POST", "/v1/run", job("print('queued')"));
  await_waiting(2);
  const Answer full = late.ask("POST", "/v1/run", job(""));
  CHECK(full.head.status == 429);
  CHECK(full.head.field("retry-after") == "1");
  CHECK(late.ask("GET", "/healthz").head.status == 200);

  quitter.reset();
  slow.await("up");
  server.signal(SIGTERM);
  REQUIRE(eventually(10s, [&] { return text::contains(server.log(), "finishing the requests"); }));
  CHECK(late.ask("GET", "/healthz").head.status == 503);
  CHECK(late.ask("POST", "/v1/run", job("")).head.status == 503);
  CHECK_THAT(slow.await().body, contains(R"({"result": {)") && contains(R"("stdout": "up\ndone\n")"));
  CHECK(queued.await().at("stdout") == "queued\n");
  CHECK(server.exit_code() == 0);
  CHECK_THAT(server.log(), contains("/v1/run 499 "));
  CHECK(wrapper.existing().empty());
  CHECK(!std::filesystem::exists(server.address.path));
}

TEST_CASE("a log that nobody reads doesn't stop the server", "[engine][serve]") {
  const TempFolder folder;
  const serve::http::Address address{.path = folder.path() / "socket"};
  process::Child server({{HUSK_CLI, "serve", "--jobs=1", "--listen", address.url()}});
  REQUIRE_THAT(read_until(server.err, "\n"), contains("listening"));
  Caller caller(address);
  for (int count = 0; count < 1500; ++count) caller.ask("GET", "/");
  CHECK_THAT(caller.ask("GET", "/metrics").body, !contains("husk_log_lines_dropped_total 0"));
  kill(server.pid(), SIGTERM);
  CHECK(server.wait(process::after(30s)));
}

TEST_CASE("SIGKILL leaves no container and a drain that runs out gives no result", "[engine][serve]") {
  const TempFolder folder;
  const ClientWrapper wrapper;
  for (const int signal : {SIGKILL, SIGTERM}) {
    Served server(folder.path(), {"--timeout=600", "--drain-timeout=0.1"}, {"PATH=" + wrapper.path()});
    process::Child client({{HUSK_CLI, "run", "--server", server.address.url(), "-c",
                            "import time; print('up'); time.sleep(500)"}});
    REQUIRE(read_until(client.out, "\n") == "up\n");
    server.signal(signal);
    const auto finished = process::finish(client);
    CHECK(finished.status == 125);
    CHECK_THAT(finished.err, contains(signal == SIGKILL ? "lost the server" : "the server stopped"));
    CHECK(eventually(20s, [&] { return wrapper.existing().empty(); }));
  }
}

TEST_CASE("a server is unwell while its engine is frozen or dead and outlives it",
          "[engine][serve][faults]") {
  PrivateEngine engine;
  const TempFolder folder;
  const Served server(folder.path(), {"--jobs=1", "--reuse", "--engine=docker"},
                      {"DOCKER_HOST=" + engine.host()});
  Caller caller(server.address);
  const auto health_becomes = [&](int status) {
    return eventually(60s, [&] { return caller.ask("GET", "/healthz").head.status == status; });
  };
  engine.signal(SIGSTOP);
  CHECK(caller.ask("GET", "/healthz").head.status == 503);
  // The container that is stuck with the trial doesn't pass for a busy one.
  std::this_thread::sleep_for(1100ms);
  CHECK(caller.ask("GET", "/healthz").head.status == 503);
  CHECK_THAT(server.log(), contains("no job can run: "));
  engine.signal(SIGKILL);
  const std::string hello = job("print(1)", {{"language", "python"}});
  CHECK(caller.ask("POST", "/run_code", hello).at("status") == "SandboxError");
  CHECK(caller.ask("POST", "/v1/run", hello).at("error.kind") == "engine_unavailable");
  CHECK(health_becomes(503));
  engine.restart();
  CHECK(health_becomes(200));
  CHECK(caller.ask("POST", "/v1/run", hello).at("stdout") == "1\n");
}

}  // namespace
}  // namespace husk::test
