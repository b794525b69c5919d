#include "fuzz/properties.hpp"

#include <random>

#include "support/catch.hpp"
#include "wire/frame.hpp"

namespace husk::test {
namespace {

std::string random_bytes(std::mt19937& random, std::size_t most) {
  std::string bytes(random() % most, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

std::size_t accepted_by(std::size_t (*target)(std::string_view), unsigned seeds, std::size_t most_bytes) {
  std::size_t accepted = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    accepted += target(random_bytes(random, most_bytes));
  }
  return accepted;
}

TEST_CASE("damaged streams decode the same however they are cut up", "[fuzz]") {
  std::size_t accepted = 0;
  for (unsigned seed = 0; seed < 2000; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    std::string input(1, static_cast<char>(random()));
    wire::Fields exit;
    for (const char* key : {"status", "stopped", "elapsed_us", "cpu_us", "peak_kib"}) {
      exit.add(key, random() % 2 * (random() % 300));
    }
    wire::append_frame(input, wire::Type::out, random_bytes(random, 100));
    wire::append_frame(input, wire::Type::exit, exit.encode());
    wire::append_frame(input, wire::Type::data, random_bytes(random, 10));
    for (auto flips = random() % 4; flips > 0; --flips)
      input[random() % input.size()] = static_cast<char>(random());
    if (random() % 4 == 0) input.resize(random() % input.size());
    accepted += fuzz::frames(input);
  }
  CHECK(accepted > 3000);
}

TEST_CASE("random calls and hints give a printable report whose kernel events no hint has touched",
          "[fuzz]") {
  std::size_t accepted = 0;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    accepted += fuzz::observations(random_bytes(random, 1000));
  }
  CHECK(accepted > 1000);
}

TEST_CASE("whatever a cell's interpreter writes gives a bounded result with valid JSON", "[fuzz][session]") {
  CHECK(accepted_by(fuzz::cells, 2000, 120) > 500);
}

TEST_CASE("random returned files stay in their folder and follow no link and cannot be run", "[fuzz]") {
  CHECK(accepted_by(fuzz::files, 250, 200) > 50);
}

TEST_CASE("random traces are judged the same however they are cut up, and never on too little", "[fuzz]") {
  CHECK(accepted_by(fuzz::traces, 300, 300) > 200);
}

TEST_CASE("random diffs touch only the repo's own files, and are written as they were read", "[fuzz]") {
  CHECK(accepted_by(fuzz::diffs, 1000, 50) > 50);
}

TEST_CASE("damaged job lines are refused in a few words or survive being written again", "[fuzz]") {
  const std::string whole =
      R"({"id": -1.5e3, "code": "\ud83d\ude00\u0000", "stdin": "\udc80\\", "args": [0, 12], "n": [[null]], )"
      R"("env": {"\u00e9": 1.0}, "files": [{"name": "a", "content": "/w==", "encoding": "base64"}], "timeout_s": 2})";
  constexpr std::string_view likely = "\"\\ud8c0 19-+.e,:[]{}N\xed";
  std::size_t accepted = 0;
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    std::string line = whole;
    if (seed % 2 == 0) line.erase(line.find("\\udc80"), 6);
    for (auto edits = random() % 3; edits > 0; --edits)
      line.replace(random() % line.size(), random() % 2, random() % 2, likely[random() % likely.size()]);
    CAPTURE(line);
    accepted += fuzz::jobs(line);
  }
  CHECK(accepted > 800);
}

}  // namespace
}  // namespace husk::test
