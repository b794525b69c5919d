// The server's parts that need no engine.
#include <sys/stat.h>

#include <future>

#include "serve/calls.hpp"
#include "serve/documents.hpp"
#include "serve/lane.hpp"
#include "serve/routes.hpp"
#include "serve/secrets.hpp"
#include "support/errors.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"

namespace husk::test {
namespace {

namespace http = serve::http;

/// Answers with the request's body. /wait waits to be cancelled, and /flood sends pieces until then.
class Echo : http::Handler {
 public:
  explicit Echo(const http::Limits& limits = {}) : server_(listener_, limits) {
    server_.catch_signals();
    running_ = std::async(std::launch::async, [this] { server_.run(*this); });
  }
  Echo(const Echo&) = delete;
  Echo& operator=(const Echo&) = delete;
  ~Echo() override {
    std::raise(SIGTERM);
    running_.wait();
  }

  [[nodiscard]] const http::Address& address() const { return listener_.address(); }

  [[nodiscard]] process::Descriptor send(std::string_view bytes) const {
    process::Descriptor socket = http::connect_to(address(), 5s);
    process::write_all(socket.get(), bytes);
    return socket;
  }

  std::atomic<int> begun = 0;
  std::atomic<int> hung_up = 0;
  std::atomic<std::size_t> flooded = 0;

 private:
  void screen(http::Exchange&) override {}
  void drain() override {}
  void account(const http::Exchange&, int status, Seconds) override { hung_up += status == 499 ? 1 : 0; }
  http::Response word(const http::Exchange&, const http::Refusal& why) override {
    return {why.status, why.what()};
  }

  void handle(const std::shared_ptr<http::Exchange>& exchange) override {
    lane_.add({exchange, [this, exchange] {
                 ++begun;
                 while (exchange->head.target != "/" && !exchange->cancel.cancelled()) {
                   std::this_thread::sleep_for(1ms);
                   if (exchange->head.target != "/flood") continue;
                   exchange->send(std::string(65536, 'x'), "text/plain");
                   flooded += 65536;
                 }
                 exchange->finish({.body = exchange->body});
               }});
  }

  TempFolder folder_;
  http::Listener listener_{{.path = folder_.path() / "socket"}};
  http::Server server_;
  serve::Lane lane_{1, 1};
  std::future<void> running_;
};

TEST_CASE("requests that come in one write are answered in order", "[serve][threads]") {
  const Echo echo;
  const auto socket = echo.send(
      "POST / HTTP/1.1\r\nContent-Length: 3\r\n\r\none\r\n"
      "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\ntw\r\n1\r\no\r\n0\r\n\r\n"
      "HEAD / HTTP/1.1\r\nContent-Length: 6\r\n\r\nunseen"
      "POST / HTTP/1.0\r\nContent-Length: 5\r\n\r\nthree");
  const std::string answers = read_until(socket, "the end of the stream");
  CHECK_THAT(answers, contains("\r\n\r\noneHTTP/1.1 200") && contains("\r\n\r\ntwoHTTP/1.1 200") &&
                          !contains("unseen"));
  CHECK(answers.ends_with("Connection: close\r\n\r\nthree"));
}

TEST_CASE("a request past a limit is refused with its cause and then cut off", "[serve][threads]") {
  const Echo echo({.max_body = KiB(1), .patience = 300ms});
  const std::string post = "POST / HTTP/1.1\r\n";
  const std::string chunked = post + "Transfer-Encoding: chunked\r\n\r\n";
  for (const auto& [request, status, cause] : std::vector<std::tuple<std::string, std::string, std::string>>{
           {post + "Content-Length: 1025\r\n\r\n", "413", "over the limit of 1 KiB"},
           {chunked + "401\r\n" + std::string(1025, 'x'), "413", "over the limit of 1 KiB"},
           {post + "Note: " + std::string(20000, 'x'), "431", "over the limit of 16 KiB"},
           {chunked + "1;" + std::string(20000, 'x'), "431", "over the limit of 16 KiB"},
           {post + "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", "400", "Transfer-Encoding"},
           {post + "Transfer-Encoding: gzip\r\n\r\n", "400", "Transfer-Encoding"},
           {"\x16\x03\x01\r\n\r\n", "400", "isn't HTTP"},
           {post + "Note: unfinished", "408", "too slowly"},
           {post + "Content-Length: 9\r\n\r\nhalf", "408", "too slowly"}}) {
    const std::string answer = read_until(echo.send(request), "the end of the stream");
    CAPTURE(request.substr(0, 80));
    CHECK_THAT(answer, contains("HTTP/1.1 " + status) && contains(cause) && contains("Connection: close"));
  }
  CHECK(Caller(echo.address()).ask("POST", "/", std::string(1024, 'x')).body.size() == 1024);
  // The answer isn't lost on a client that is still sending.
  CHECK(Caller(echo.address()).ask("POST", "/", std::string(MiB(4).bytes, 'x')).head.status == 413);
}

TEST_CASE("a body that trickles in is refused though it never pauses for long", "[serve][threads]") {
  const Echo echo({.patience = 300ms});
  const auto socket = echo.send("POST / HTTP/1.1\r\nContent-Length: 100000\r\n\r\n");
  std::string answer;
  CHECK(eventually(10s, [&] {
    process::send_some(socket.get(), "x");
    process::read_some(socket.get(), answer);
    return answer.starts_with("HTTP/1.1 408");
  }));
}

TEST_CASE("a full queue gives 429 and a client that hangs up makes room", "[serve][threads]") {
  const Echo echo;
  auto running = echo.send("GET /wait HTTP/1.1\r\n\r\n");
  REQUIRE(eventually(10s, [&] { return echo.begun == 1; }));
  auto waiting = echo.send("GET /wait HTTP/1.1\r\n\r\n");
  // By its answer, the server has read what came before.
  read_until(echo.send("?\r\n\r\n"), "HTTP");
  Caller third(echo.address());
  CHECK(third.ask("GET", "/").head.status == 429);
  waiting.close();
  read_until(echo.send("?\r\n\r\n"), "HTTP");
  third.begin("POST", "/", "its own");
  REQUIRE(eventually(10s, [&] { return echo.hung_up == 1; }));
  running.close();
  CHECK(third.await().body == "its own");
  CHECK(echo.hung_up == 2);
}

TEST_CASE("the bodies and connections of all clients are bounded together", "[serve][threads]") {
  const Echo echo({.max_held = KiB(3), .max_connections = 2});
  auto holding = echo.send("POST /wait HTTP/1.1\r\nContent-Length: 2048\r\n\r\n" + std::string(2048, 'x'));
  REQUIRE(eventually(10s, [&] { return echo.begun == 1; }));
  Caller second(echo.address());
  CHECK_THAT(second.ask("POST", "/", std::string(2048, 'x')).body, contains("holds its limit of 3 KiB"));
  CHECK_THAT(read_until(echo.send(""), "connections"), contains("429") && contains("limit of 2 connections"));
  holding.close();
  CHECK(eventually(10s, [&] { return second.ask("POST", "/", std::string(2048, 'x')).head.status == 200; }));
}

TEST_CASE("a client that stops reading holds up its job and is then dropped", "[serve][threads]") {
  const Echo echo({.patience = 200ms});
  const auto socket = echo.send("GET /flood HTTP/1.1\r\n\r\n");
  CHECK(eventually(20s, [&] { return echo.hung_up == 1; }));
  CHECK(echo.flooded < MiB(4).bytes);
}

TEST_CASE("a Unix socket is its owner's alone and replaces only a dead one", "[serve]") {
  const TempFolder folder;
  const http::Address address{.path = folder.path() / "socket"};
  const auto complaint = [](const http::Address& taken) {
    return refusal(ErrorKind::invalid_input, [&] { const http::Listener second(taken); });
  };
  {
    const mode_t mask = umask(0);
    const http::Listener first(address);
    umask(mask);
    CHECK(std::filesystem::status(address.path).permissions() == std::filesystem::perms{0600});
    CHECK_THAT(complaint(address), contains("another server has it"));
    std::filesystem::create_hard_link(address.path, folder.path() / "dead");
  }
  CHECK(!std::filesystem::exists(address.path));
  CHECK_NOTHROW(http::Listener({.path = folder.path() / "dead"}));
  CHECK_THAT(complaint({.path = folder.write("notes", "mine")}), contains("no socket"));
  CHECK(read_file(folder.path() / "notes") == "mine");
}

TEST_CASE("an address is a socket's path or a host with its port and holds no password", "[serve]") {
  for (const char* url : {"unix:a.sock", "http://127.0.0.1:80", "http://[::1]:8080"})
    CHECK(http::Address::parse(url, "server").url() == url);
  CHECK(http::Address::parse("unix:///run/a", "server").path == "/run/a");
  CHECK(http::Address::parse("localhost:1/", "server").url() == "http://localhost:1");
  for (const char* wrong :
       {"8080", ":8080", "unix:", "localhost:99999", "https://localhost:1", "http://me:secret@localhost:1"}) {
    CHECK_THAT(refusal(ErrorKind::invalid_input, [&] { http::Address::parse(wrong, "server"); }),
               contains("--server") && !contains("secret"));
  }
}

TEST_CASE("only the whole token opens and only as Bearer or as Basic's password", "[serve]") {
  for (const char* right : {"Bearer abc", "bearer  abc", "Basic dTphYmM=", "Basic OmFiYw=="})
    CHECK(serve::carries_token(right, "abc"));
  for (const char* wrong : {"", "abc", "Bearer", "Bearer ab", "Bearer abcabc", "Bearer abd", "Digest abc",
                            "Basic abc", "Basic YWJj", "Basic YWJjOg=="})
    CHECK(!serve::carries_token(wrong, "abc"));
  CHECK(serve::clean_token("\xef\xbb\xbf"
                           "abc\r\n",
                           "it") == "abc");
  for (const std::string& file :
       {std::string("\n"), std::string("secret\nsecret\n"), std::string("s\0e\0", 4)})
    CHECK_THAT(refusal(ErrorKind::invalid_input, [&] { serve::clean_token(file, "it"); }),
               !contains("secret"));
}

TEST_CASE("the OpenAPI document has exactly the server's routes", "[serve]") {
  const json::Value document = json::parse(serve::documents::source("openapi.json"), json::Dialect::strict);
  std::set<std::string> documented;
  for (const auto& [path, methods] : *document["paths"].as<json::Object>()) {
    for (const json::Member& method : *methods.as<json::Object>()) {
      if (method.key != "parameters") documented.insert(method.key + " " + path);
    }
  }
  std::set<std::string> served;
  for (const serve::Route& route : serve::routes)
    served.insert(text::lower(route.method) + " " + std::string(route.path));
  CHECK(documented == served);
}

TEST_CASE("a server that is absent or mute is an error and TCP needs a token", "[serve]") {
  const TempFolder folder;
  const std::string url = "unix:" + (folder.path() / "socket").string();
  const auto absent = run_cli({"run", "-c", "print(1)"}, "", {"HUSK_SERVER=" + url});
  CHECK(absent.status == 125);
  CHECK_THAT(absent.err, contains("can't reach the server"));
  const http::Listener mute(http::Address::parse(url, "listen"));
  CHECK_THAT(run_cli({"run", "-c", "", "--server", url, "--start-timeout=0.1"}).err,
             contains("said nothing"));
  CHECK_THAT(run_cli({"serve", "--listen=127.0.0.1:0"}).err, contains("TCP needs a token"));
}

}  // namespace
}  // namespace husk::test
