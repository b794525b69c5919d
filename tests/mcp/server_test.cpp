// `husk mcp` as a client starts it.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <csignal>
#include <filesystem>
#include <thread>

#include "engine/docker/client.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"
#include "support/wrapper.hpp"
#include "text/strings.hpp"

namespace husk::test {
namespace {

using nlohmann::json;

/// The engine's list of processes shows when this one runs.
constexpr const char* endless =
    "import os, sys; os.execv(sys.executable, ['python3', '-c', 'while True: pass'])";

bool loop_runs(const ClientWrapper& wrapper) {
  return std::ranges::any_of(wrapper.running(), [](const std::string& name) {
    return text::contains(engine::docker::ask(*here().engine, {"top", name}).out, "while True: pass");
  });
}

std::string call(int id, const json& arguments) {
  const json meta{{"io.modelcontextprotocol/protocolVersion", "2026-07-28"},
                  {"io.modelcontextprotocol/clientCapabilities", json::object()}};
  const json params{{"name", "run_python"}, {"arguments", arguments}, {"_meta", meta}};
  return json{{"jsonrpc", "2.0"}, {"id", id}, {"method", "tools/call"}, {"params", params}}.dump() + "\n";
}

json ask(const process::Child& server, int id, const json& arguments) {
  process::write_all(server.in.get(), call(id, arguments));
  json answer = json::parse(read_until(server.out, "\n"));
  REQUIRE(answer["id"] == id);
  return answer["result"];
}

void check_sdk(const std::string& environment, const std::string& revision) {
  const auto python = std::filesystem::path(HUSK_CLI).parent_path() / environment / "bin/python";
  if (!std::filesystem::exists(python)) FAIL(python.string() + " is missing: `./dev test` installs it");
  const ClientWrapper wrapper;
  // With one container and this timeout, the call after the loop is answered only if the loop is killed.
  process::Child client({{python, in_checkout("tests/mcp/sdk_client.py"), endless, HUSK_CLI, "mcp",
                          "--jobs=1", "--timeout=600", "--image=husk-test-data"},
                         {"PATH=" + wrapper.path()}});
  CHECK(eventually(60s, [&] { return client.wait(process::after(200ms)) || loop_runs(wrapper); }));
  const auto finished = process::finish(client, {.timeout = 90s, .input = process::input_of("\n")});
  INFO(finished.err);
  REQUIRE(finished.ok());
  json seen = json::parse(finished.out);
  CHECK(seen["revision"] == revision);
  CHECK_THAT(seen["listing"]["tools"][0]["description"].get<std::string>(),
             contains("600 s of wall time, 256 MiB of memory") && contains(", pandas "));
  CHECK(seen["plot"]["structuredContent"]["stdout"] == "DRAWN\n");
  CHECK(seen["plot"]["content"][1]["mimeType"] == "image/png");
  CHECK(seen["plot"]["content"][1]["data"].get<std::string>().starts_with("iVBORw0KGgo"));
  CHECK(eventually(10s, [&] { return wrapper.existing().empty(); }));
}

TEST_CASE("the MCP SDK 1.x lists the tool and cancels a loop and receives a plot", "[engine][mcp]") {
  check_sdk("mcp-1", "2025-11-25");
}

TEST_CASE("the MCP SDK 2.x lists the tool and cancels a loop and receives a plot", "[engine][mcp]") {
  check_sdk("mcp-2", "2026-07-28");
}

TEST_CASE("an agent cleans a large table over several calls through the MCP SDK", "[engine][mcp][session]") {
  const TempFolder folder;
  std::string table = "day,region,amount,note\n";
  int rows = 0;
  for (; table.size() < 20'000'000; ++rows)
    table += fmt::format("2024-01-{:02}, R{} ,{},a remark of about this length\n", rows % 28 + 1, rows % 4,
                         rows % 10 == 0 ? "" : "2");
  const auto finished =
      process::run({{std::filesystem::path(HUSK_CLI).parent_path() / "mcp-2/bin/python",
                     in_checkout("tests/mcp/analyst.py"), HUSK_CLI, "mcp", "--image=husk-test-data",
                     "--memory=512m", "--timeout=8", "--jobs=1", "--file", folder.write("sales.csv", table),
                     "--out", folder.path() / "the results"}},
                   {.timeout = 120s});
  INFO(finished.err);
  REQUIRE(finished.ok());
  json seen = json::parse(finished.out);
  const auto of = [&](const char* step) -> json& { return seen[step]["structuredContent"]; };
  CHECK_THAT(seen["description"].get<std::string>(), contains("the user's 'sales.csv'"));
  CHECK(of("load")["value"] == fmt::format("({}, 4)", rows));
  CHECK_THAT(of("clean")["value"].get<std::string>(), contains("2024-01-02     R1     2.0"));
  CHECK(of("clean")["displays"].empty());
  CHECK(of("loop")["outcome"] == "timed_out");
  CHECK(of("loop")["state_kept"] == true);
  CHECK(of("total")["value"] == std::to_string(2 * (rows - (rows + 9) / 10)));
  CHECK(of("chart")["images"] == json{"chart.png"});
  CHECK(seen["chart"]["content"][1]["data"].get<std::string>().starts_with("iVBORw0KGgo"));
  CHECK(seen["workbook"]["content"][1]["uri"] ==
        "file://" + folder.path().string() + "/the%20results/totals.xlsx");
  CHECK(read_file(folder.path() / "the results/totals.xlsx").starts_with("PK"));
  CHECK_THAT(of("alone")["stdout"].get<std::string>(), contains("False ['main.py', 'sales.csv']"));
}

TEST_CASE("MCP sessions keep their order and number and an expired one says so", "[engine][mcp][session]") {
  const ClientWrapper wrapper;
  const TempFolder out;
  out.write("a.txt", "the user's");
  process::Child server(
      {{HUSK_CLI, "mcp", "--jobs=1", "--max-sessions=1", "--idle-timeout=2", "--out", out.path()},
       {"PATH=" + wrapper.path()}});
  std::string calls = call(0, {{"session", "one"}, {"code", "order = []"}});
  for (int id = 1; id < 6; ++id)
    calls += call(id, {{"session", "one"}, {"code", fmt::format("order.append({}); order", id)}});
  process::write_all(server.in.get(), calls + call(6, {{"session", "two"}, {"code", "1"}}));
  std::string answers;
  while (std::ranges::count(answers, '\n') < 7 && !server.wait(process::after(0s)))
    answers += read_until(server.out, "\n");
  CHECK_THAT(answers, contains("[1, 2, 3, 4, 5]") &&
                          contains("no more than 1 sessions can be open: use one of 'one'"));

  for (const char* code : {"open('a.txt', 'w').write('first')", "open('a.txt', 'w').write('second')"})
    CHECK(ask(server, 7, {{"session", "one"}, {"code", code}})["structuredContent"]["saved"] ==
          json{(out.path() / "a-2.txt").string()});
  CHECK_THAT(ask(server, 8, {{"code", "open('a.txt', 'w').write('alone'); 1"}}).dump(),
             contains("a-3.txt") && contains("last line's value"));
  CHECK(read_file(out.path() / "a.txt") + read_file(out.path() / "a-2.txt") +
            read_file(out.path() / "a-3.txt") ==
        "the user'ssecondalone");

  std::this_thread::sleep_for(2s);
  json result = ask(server, 9, {{"session", "one"}, {"code", "order"}});
  CHECK(result["isError"] == true);
  CHECK_THAT(result.dump(), contains("wasn't run") && contains("expired after 2 s"));
  CHECK(ask(server, 10, {{"session", "one"}, {"code", "order"}})["structuredContent"]["exception"]["name"] ==
        "NameError");
  CHECK(process::finish(server).status == 0);
  CHECK(wrapper.existing().empty());
  CHECK_THAT(run_cli({"mcp", "--file", "no-such.csv"}).err, contains("can't send 'no-such.csv'"));
}

TEST_CASE("the next call hears of the state that a cancelled call has lost", "[engine][mcp][session]") {
  const ClientWrapper wrapper;
  process::Child server({{HUSK_CLI, "mcp", "--jobs=1", "--timeout=600"}, {"PATH=" + wrapper.path()}});
  process::write_all(server.in.get(), call(1, {{"session", "a"}, {"code", endless}}));
  REQUIRE(eventually(30s, [&] { return loop_runs(wrapper); }));
  process::write_all(server.in.get(),
                     R"({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}})"
                     "\n");
  for (const bool kept : {false, true})
    CHECK(ask(server, 2, {{"session", "a"}, {"code", "1"}})["structuredContent"]["state_kept"] == kept);
}

TEST_CASE("no session outlives a server that is killed", "[engine][mcp][session]") {
  const ClientWrapper wrapper;
  process::Child server({{HUSK_CLI, "mcp", "--jobs=1", "--timeout=600"}, {"PATH=" + wrapper.path()}});
  ask(server, 1, {{"session", "idle"}, {"code", "!sleep 60 > /dev/null 2>&1 &"}});
  process::write_all(server.in.get(), call(2, {{"session", "busy"}, {"code", endless}}));
  REQUIRE(eventually(30s, [&] { return loop_runs(wrapper); }));
  kill(server.pid(), SIGKILL);
  CHECK(eventually(15s, [&] { return wrapper.running().empty(); }));
}

TEST_CASE("MCP calls pass a running one and share nothing and end with the input", "[engine][mcp]") {
  const ClientWrapper wrapper;
  process::Child server({{HUSK_CLI, "mcp", "--timeout=600"}, {"PATH=" + wrapper.path()}});
  process::write_all(server.in.get(), call(1, {{"code", endless}}));
  REQUIRE(eventually(30s, [&] { return loop_runs(wrapper); }));

  json result = ask(server, 2, {{"code", "open('kept', 'w'); print(*range(99999)); open('/etc/new', 'w')"}});
  CHECK(result["isError"] == false);
  json& content = result["structuredContent"];
  CHECK(content["exit_code"] == 1);
  CHECK(content["files"][0]["path"] == "kept");
  CHECK_THAT(content["stdout"].get<std::string>(),
             contains("0 1 2 ") && contains("bytes omitted") && contains(" 99998\n"));
  CHECK_THAT(content["report"].dump(), contains("fs_write") && contains("/etc/new"));
  CHECK_THAT(content["report"]["reasons"].dump(), contains("files weren't watched"));
  result = ask(server, 3, {{"code", "import os; print(os.listdir())"}});
  CHECK(result["structuredContent"]["stdout"] == "['main.py']\n");
  result = ask(server, 4, json::parse(R"({"code": "", "files": [{"name": "../a", "content": ""}]})"));
  CHECK(result["isError"] == true);
  CHECK_THAT(result.dump(), contains("give a relative one"));

  const auto finished = process::finish(server);
  CHECK(finished.status == 0);
  CHECK(finished.err.empty());
  CHECK(json::parse(finished.out)["result"]["structuredContent"]["outcome"] == "cancelled");
  CHECK(wrapper.existing().empty());
}

TEST_CASE("SIGTERM ends an MCP server whose client has stopped reading", "[engine][mcp]") {
  const ClientWrapper wrapper;
  process::Child server({{HUSK_CLI, "mcp", "--jobs=1", "--timeout=600"}, {"PATH=" + wrapper.path()}});
  // Their answers are more than the socket holds.
  for (int i = 0; i < 5000; ++i) process::write_all(server.in.get(), "not JSON\n");
  process::write_all(server.in.get(), call(1, {{"code", endless}}));
  REQUIRE(eventually(30s, [&] { return loop_runs(wrapper); }));
  kill(server.pid(), SIGTERM);
  REQUIRE(server.wait(process::after(11s)));
  CHECK(server.status() == 128 + SIGTERM);
  CHECK(wrapper.existing().empty());
}

TEST_CASE("an MCP server outlives a missing engine and refuses a missing image", "[engine][mcp]") {
  const TempFolder no_engine;
  process::Child server({{HUSK_CLI, "mcp"}, {"PATH=" + no_engine.path().string()}});
  json result = ask(server, 1, {{"code", ""}});
  CHECK(result["isError"] == true);
  CHECK_THAT(result.dump(), contains("engine_unavailable"));
  CHECK_THAT(process::finish(server).err, contains("calls fail until that is mended"));

  const auto finished = run_cli({"mcp", "--image=husk-test-absent"});
  CHECK(finished.status == 125);
  CHECK(finished.out.empty());
  CHECK_THAT(finished.err, contains("there is no image 'husk-test-absent'"));
}

}  // namespace
}  // namespace husk::test
