// A client for tests and benchmarks, and `husk serve` for it to call.
#pragma once

#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

#include "json/syntax.hpp"
#include "process/child.hpp"
#include "serve/http/client.hpp"
#include "text/strings.hpp"

namespace husk::test {

struct Answer {
  serve::http::Head head;
  std::string body;

  /// A member, or a member's member, as JSON. A string comes without its quotes.
  [[nodiscard]] std::string at(std::string_view path) const {
    json::Value value = json::parse(body);
    for (const std::string_view key : text::split(path, ".")) value = value.take(key);
    return value.is_string() ? *value.as<std::string>() : json::to_text(value);
  }
};

class Caller {
 public:
  explicit Caller(const serve::http::Address& address, serve::http::Fields fields = {})
      : client_(address, std::move(fields), std::chrono::seconds(30)) {}

  void begin(std::string_view method, std::string_view target, std::string body = {}) {
    client_.send(method, target, std::move(body));
  }

  /// Waits for the end of the answer, or until its body holds `part`.
  Answer await(std::string_view part = {}) {
    while (client_.under_way() && (part.empty() || !text::contains(client_.answer().body, part))) {
      pollfd watched = client_.awaited();
      poll(&watched, 1, 1000);
      client_.step();
    }
    return {client_.answer().head, client_.answer().body};
  }

  Answer ask(std::string_view method, std::string_view target, std::string body = {}) {
    begin(method, target, std::move(body));
    return await();
  }

 private:
  serve::http::Client client_;
};

/// Its log and its socket go into `folder`. The constructor waits until it listens.
class Served {
 public:
  Served(const std::string& folder, const std::vector<std::string>& flags, std::vector<std::string> env = {})
      : log_(folder + "/log"), child_({command(folder, flags), std::move(env)}) {
    constexpr std::string_view ready = "listening on ";
    while (!text::contains(log(), ready)) {
      if (child_.wait(process::after(std::chrono::milliseconds(5)))) throw std::runtime_error(log());
    }
    const std::string said = log().substr(log().find(ready) + ready.size());
    address = serve::http::Address::parse(said.substr(0, said.find('\n')), "listen");
  }
  Served(const Served&) = delete;
  Served& operator=(const Served&) = delete;
  ~Served() {
    // The second signal cancels what is left.
    for (const int number : {SIGTERM, SIGINT}) signal(number);
    exit_code();
  }

  void signal(int number) const { kill(child_.pid(), number); }

  std::optional<int> exit_code() {
    child_.wait(process::after(std::chrono::seconds(60)));
    return child_.status();
  }

  [[nodiscard]] std::string log() const {
    std::ostringstream all;
    all << std::ifstream(log_).rdbuf();
    return all.str();
  }

  serve::http::Address address;

 private:
  [[nodiscard]] std::vector<std::string> command(const std::string& folder,
                                                 std::vector<std::string> flags) const {
    std::remove(log_.c_str());
    flags.insert(flags.begin(), {"sh", "-c", R"(exec "$@" 2>"$0")", log_, "env", "XDG_RUNTIME_DIR=" + folder,
                                 HUSK_CLI, "serve"});
    return flags;
  }

  std::string log_;
  process::Child child_;
};

}  // namespace husk::test
