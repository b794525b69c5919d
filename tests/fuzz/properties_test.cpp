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

TEST_CASE("random returned files stay in their folder and follow no link and cannot be run", "[fuzz]") {
  std::size_t accepted = 0;
  for (unsigned seed = 0; seed < 250; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    accepted += fuzz::files(random_bytes(random, 200));
  }
  CHECK(accepted > 50);
}

}  // namespace
}  // namespace husk::test
