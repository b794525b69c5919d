// The protocol and the bounds on a result, with no engine.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <thread>

#include "json/syntax.hpp"
#include "mcp/habits.hpp"
#include "mcp/picture.hpp"
#include "mcp/protocol.hpp"
#include "mcp/shorten.hpp"
#include "mcp/tool_result.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"
#include "text/printable.hpp"

namespace husk::test {
namespace {

using nlohmann::json;
using namespace std::string_literals;

/// Prints its files. The code "wait" runs until it is cancelled.
mcp::Call stand_in(const mcp::Arguments& arguments) {
  return [job = arguments.job](const CancelToken& cancel) {
    while (job.code == "wait" && !cancel.cancelled()) std::this_thread::sleep_for(1ms);
    Result result{.outcome = cancel.cancelled() ? Outcome::cancelled : Outcome::exited};
    for (const auto& [name, content] : job.files) result.out += content;
    return mcp::Ran{{result}};
  };
}

std::string request(const std::string& method, const json& params = json::object(), const json& id = 1) {
  return json{{"jsonrpc", "2.0"}, {"id", id}, {"method", method}, {"params", params}}.dump();
}

struct Conversation {
  explicit Conversation(const std::string& revision = "") {
    if (!revision.empty()) ask(request("initialize", {{"protocolVersion", revision}}));
  }

  void tell(const std::string& line) {
    for (const mcp::Line& whole : splitter.feed(line + "\n")) protocol.accept(whole);
  }

  json ask(const std::string& line) {
    tell(line);
    std::string output;
    eventually(10s, [&] { return !(output = protocol.take_output()).empty(); });
    return json::parse(output);
  }

  mcp::LineSplitter splitter;
  mcp::Protocol protocol{{mcp::describe_tool({}), stand_in, 2}, [] {}};
};

std::string call(const json& arguments, const json& id = 1) {
  return request("tools/call", {{"name", "run_python"}, {"arguments", arguments}}, id);
}

json meta(const std::string& revision) {
  return {{"_meta",
           {{"io.modelcontextprotocol/protocolVersion", revision},
            {"io.modelcontextprotocol/clientCapabilities", json::object()}}}};
}

json shown(Result result) {
  mcp::Ran ran{{std::move(result)}};
  return json::parse(husk::json::to_text(mcp::tool_result(ran, KiB(8))));
}

OutputFile png(const std::string& name, std::size_t pixel_bytes, std::uint32_t side = 10) {
  const auto number = [](std::size_t n) {
    return std::string{static_cast<char>(n >> 24U), static_cast<char>(n >> 16U), static_cast<char>(n >> 8U),
                       static_cast<char>(n)};
  };
  const auto chunk = [&](const char* type, const std::string& data) {
    return number(data.size()) + type + data + "csum";
  };
  return {.path = name,
          .content = "\x89PNG\r\n\x1a\n" + chunk("IHDR", number(side) + number(side) + "flags") +
                     chunk("IDAT", std::string(pixel_bytes, 'x')) + chunk("IEND", "")};
}

TEST_CASE("initialize settles on the client's revision or else the newest with a handshake", "[mcp]") {
  for (const std::string wanted : {"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2030-01-01"}) {
    Conversation client;
    CHECK(client.ask(request("initialize", {{"protocolVersion", wanted}}))["result"]["protocolVersion"] ==
          std::min(wanted, "2025-11-25"s));
    CHECK(client.ask(request("ping"))["result"] == json::object());
    CHECK(client.ask(request("tools/list"))["result"]["tools"][0]["name"] == "run_python");
  }
}

TEST_CASE("a request of revision 2026-07-28 needs its _meta and no handshake", "[mcp]") {
  Conversation client;
  for (const char* method : {"server/discover", "tools/list"}) {
    json result = client.ask(request(method, meta("2026-07-28")))["result"];
    CHECK(result["resultType"] == "complete");
    CHECK(result["ttlMs"].is_number());
    CHECK(result["cacheScope"] == "private");
    CHECK(result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"] == "husk");
    CHECK(client.ask(request(method))["error"]["code"] == -32602);
    json partial = meta("2026-07-28");
    partial["_meta"].erase("io.modelcontextprotocol/clientCapabilities");
    CHECK(client.ask(request(method, partial))["error"]["code"] == -32602);
  }
  json error = client.ask(request("tools/list", meta("1900-01-01")))["error"];
  CHECK(error["code"] == -32022);
  CHECK(error["data"]["requested"] == "1900-01-01");
  CHECK(error["data"]["supported"][0] == "2026-07-28");
  CHECK(client.ask(request("ping", meta("2026-07-28")))["error"]["code"] == -32601);
}

TEST_CASE("a bad MCP message gets its error and its id where that can be read", "[mcp]") {
  const auto id_last = [](const std::string& value) {
    return R"({"jsonrpc": "2.0", "method": "ping", "params": {"id": 3, "a": "}\"\\", "b": )" + value +
           R"(}, "id": 1})";
  };
  const std::vector<std::tuple<std::string, int, json>> cases{
      {"{", -32700, nullptr},
      {request("ping") + "\0x"s, -32700, 1},
      {id_last("\"\xff\""), -32700, 1},
      {id_last(R"("\ud800")"), -32700, 1},
      {id_last('"' + std::string(mcp::max_message_size.bytes, 'x') + '"'), -32600, 1},
      {id_last(std::string(100'000, '[') + std::string(100'000, ']')), -32600, 1},
      {"7", -32600, nullptr},
      {"[" + request("ping") + "]", -32600, nullptr},
      {R"({"id": 1, "method": "ping"})", -32600, 1},
      {request("ping", json::object(), nullptr), -32600, nullptr},
      {request("ping", json::object(), 1.5), -32600, nullptr},
      {request("ping", 7, "a"), -32602, "a"},
      {request("resources/list"), -32601, 1},
      {request("tools/list", {{"cursor", "x"}}), -32602, 1},
      {request("tools/call", {{"name", "other"}}), -32602, 1},
      {call("print()"), -32602, 1}};
  Conversation client("2025-06-18");
  for (const auto& [line, code, id] : cases) {
    INFO(text::quote(line));
    json answer = client.ask(line);
    CHECK(answer["error"]["code"] == code);
    CHECK(answer.at("id") == id);
  }
  CHECK_FALSE(Conversation("2025-11-25").ask("{").contains("id"));
  client.tell(" \r\n{\"jsonrpc\": \"2.0\", \"method\": \"notifications/cancelled\", \"params\": 7}");
  client.tell(R"({"jsonrpc": "2.0", "id": 9, "result": {}})");
  CHECK(client.ask("\xef\xbb\xbf" + request("ping") + "\r").contains("result"));
}

TEST_CASE("revision 2025-03-26 answers a batch in one array", "[mcp]") {
  json answers =
      Conversation("2025-03-26")
          .ask(fmt::format(R"([{}, {{"jsonrpc": "2.0", "method": "notifications/initialized"}}, 7])",
                           call({{"code", ""}})));
  REQUIRE(answers.size() == 2);
  CHECK(answers[0]["result"]["isError"] == false);
  CHECK(answers[1]["error"]["code"] == -32600);
}

TEST_CASE("bad tool arguments get a result that tells the model what to mend", "[mcp]") {
  Conversation client("2025-11-25");
  const std::vector<std::pair<const char*, const char*>> cases{
      {"null", "'code' is missing"},
      {R"({"code": 7})", "'code' has the type number"},
      {R"({"code": "", "timeout": 999})", "the limits and the image are fixed"},
      {R"({"code": "", "files": [{"name": "a", "path": "a"}]})", "none can be taken from the host"},
      {R"({"code": "", "files": ["a"]})", "has to be an object"},
      {R"({"code": "", "files": {"a": "b"}})", "has to be an array"},
      {R"({"code": "", "files": [{"name": "a", "content": "a!", "encoding": "base64"}]})", "isn't base64"}};
  for (const auto& [arguments, advice] : cases) {
    json result = client.ask(call(json::parse(arguments)))["result"];
    CHECK(result["isError"] == true);
    CHECK_THAT(result["content"][0]["text"].get<std::string>(), contains(advice));
  }
  const json good = json::parse(R"({"code": "", "stdin": null, "files": [{"name": "a", "content": "1"},
                                    {"name": "b", "content": "aHVz\r\naw==\n", "encoding": "base64"}]})");
  CHECK(client.ask(call(good))["result"]["structuredContent"]["stdout"] == "1husk");
  const json wrapped{{"code", ""}, {"files", good["files"].dump()}};
  CHECK(client.ask(call(wrapped))["result"]["structuredContent"]["stdout"] == "1husk");
}

TEST_CASE("a script that is written as a cell gets a note", "[mcp]") {
  const auto noted = [](const char* code, const char* complaint = "") {
    const Result result{
        .outcome = Outcome::exited, .exit_code = *complaint == '\0' ? 0 : 1, .err = complaint};
    return !mcp::notes_on_habits(code, result, true).empty();
  };
  for (const char* code : {"df.head()", "print(1)\nx  # it's last\n\n", "a = 1; a == 2\r\n",
                           "f(x,\n  y=')')[1:]", "{'a': 1}", "def f():\n  return 1\nf()", "f'{x}'"}) {
    CAPTURE(code);
    CHECK(noted(code));
  }
  for (const char* code :
       {"", "print(x)", "x = f()", "x += 1", "for x in y:\n  f(x)", "if x: f()", "import a", "plt.title('a')",
        "x = \'\'\'\ny\n\'\'\'", "def f():\n  print(1)\nf()", "df.to_excel('a')", "x;", "# x"}) {
    CAPTURE(code);
    CHECK_FALSE(noted(code));
  }
  CHECK(noted("!ls", "  File \"main.py\", line 1\n    !ls\n    ^\nSyntaxError: invalid syntax"));
  CHECK(noted("display(1)", "NameError: name 'display' is not defined"));
  CHECK_FALSE(noted("x", "NameError: name 'x' is not defined"));
}

TEST_CASE("a cell's flood of text and displays gives a small result", "[mcp]") {
  const std::string flood(1 << 20, 'x');
  mcp::Ran ran{.in_session = true};
  ran.result.value = flood;
  ran.result.exception = {flood, flood, flood};
  ran.result.removed_files.assign(1000, flood.substr(0, 1000));
  ran.result.displays.assign(30, {{"text/html", flood}, {"application/json", flood}, {"image/png", flood}});
  CHECK(husk::json::to_text(mcp::tool_result(ran, KiB(8))).size() < 70'000);
}

TEST_CASE("open calls are bounded and a cancelled one is never answered", "[mcp][threads]") {
  Conversation client("2025-11-25");
  client.tell(call({{"code", "wait"}}, 1));
  CHECK(client.ask(call({{"code", ""}}, 1))["error"]["code"] == -32600);
  client.tell(call({{"code", "wait"}}, "1"));
  CHECK_THAT(client.ask(call({{"code", ""}}, 3)).dump(), contains("2 calls are under way"));
  client.tell(R"({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}})");
  client.protocol.stop();
  CHECK(json::parse(client.protocol.take_output())["id"] == "1");
}

TEST_CASE("shortened output keeps whole characters of its head and tail within its room", "[mcp]") {
  CHECK(mcp::shorten("12345678", 8).text == "12345678");
  CHECK(mcp::shorten("123456789", 8).text == "1234\n[... 1 bytes omitted ...]\n6789");
  CHECK(mcp::shorten("€€€€€€", 8).text == "€\n[... 12 bytes omitted ...]\n€");
  for (const char byte : {'\0', '\xff', '"'}) {
    const std::string cut = mcp::shorten(std::string(10'000, byte), 1000).text;
    CHECK(json(cut).dump().size() < 1040);
  }
}

TEST_CASE("a flood of events and files gives a small result that hides no category", "[mcp]") {
  const std::string lengthy(1000, 'x');
  Result result{.out = std::string(1'000'000, 'o'), .report = Report{}};
  result.files.assign(1000, {.path = lengthy});
  result.skipped_files.assign(1000, {.path = lengthy});
  result.report->events.assign(
      200, {.category = Category::process_spawn, .target = lengthy, .argv = std::vector(64, lengthy)});
  result.report->events.push_back({.category = Category::network});
  json answer = shown(result);
  json& content = answer["structuredContent"];
  CHECK(json::parse(answer["content"][0]["text"].get<std::string>()) == content);
  CHECK(content.dump().size() < 50'000);
  CHECK(content["report"]["events"].back()["category"] == "network");
  CHECK(content["report"]["complete"] == false);
  CHECK(content["stdout_omitted_bytes"] == 1'000'000 - 8192);
  CHECK_THAT(content["notes"].dump(), contains("stdout was truncated") && contains("1960 more files"));
}

TEST_CASE("only whole images of a bounded size and number go to the model", "[mcp]") {
  Result result{
      .files = {png("a", MiB(1).bytes), png("b", 1, 8001), png("c", 1), {.path = "d.png", .content = "x"}}};
  result.files[2].content.pop_back();
  for (const char* name : {"10", "11", "12", "13", "14", "15", "9"}) result.files.push_back(png(name, 1));
  json answer = shown(result);
  CHECK(answer["structuredContent"]["images"] == json({"9", "10", "11", "12", "13", "14"}));
  CHECK(answer["content"].size() == 7);
  CHECK_THAT(answer["structuredContent"]["notes"].dump(),
             contains("a isn't shown: it is over 1 MiB") && contains("b isn't shown: a side is over") &&
                 contains("c isn't shown: it is damaged") && contains("1 more images"));
  result.files.assign(4, png("e", 1'000'000));
  CHECK(shown(result)["structuredContent"]["images"].size() == 3);

  const std::string jpeg = "\xff\xd8\xff\xe0\0\4ab\xff\xc0\0\7\10\0\2\1\0\xff\xd9"s;
  CHECK(mcp::identify_picture(jpeg)->width == 256);
  CHECK(mcp::identify_picture(jpeg)->height == 2);
  CHECK(mcp::identify_picture(jpeg.substr(0, jpeg.size() - 1))->width == 0);
}

}  // namespace
}  // namespace husk::test
