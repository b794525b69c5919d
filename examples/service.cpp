// One pool behind a service's request threads. Each line of stdin stands for a request with code in it, and
// gets a line of JSON back when it is done.
//
//   echo 'print(6 * 7)' | service
#include <husk/husk.hpp>

#include <iostream>
#include <mutex>
#include <sstream>
#include <thread>

namespace {

/// What a web framework's handler would do. Requests come from strangers, so no two share a container.
std::string handle(husk::Pool& pool, int request, const std::string& code) {
  std::ostringstream reply;
  reply << R"({"request": )" << request << ", ";
  try {
    const husk::Result result =
        pool.detonate(code, {.timeout = std::chrono::seconds(5), .max_output = husk::KiB(64)});
    write_json(reply << R"("result": )", result);
  } catch (const husk::Error& error) {
    // The message is for the service's log: it can name things on the host.
    std::cerr << std::string(error.what()) + '\n';
    reply << R"("error": ")" << to_string(error.kind()) << '"';
  }
  return reply.str() + "}\n";
}

}  // namespace

int main() try {
  husk::Pool pool({.size = 2, .memory = husk::MiB(128)});
  // A missing engine or image shows at start-up, and not at the first request.
  pool.wait_until_ready();

  std::mutex reading;
  std::mutex writing;
  int requests = 0;
  std::cin.tie(nullptr);
  const auto serve = [&] {
    while (true) {
      std::unique_lock lock(reading);
      std::string code;
      if (!std::getline(std::cin, code)) return;
      const int request = ++requests;
      lock.unlock();
      const std::string reply = handle(pool, request, code);
      const std::lock_guard turn(writing);
      std::cout << reply << std::flush;
    }
  };
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) thread = std::thread(serve);
  for (std::thread& thread : threads) thread.join();
  pool.close();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
