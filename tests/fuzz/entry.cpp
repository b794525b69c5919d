#include <cstdint>

#include "fuzz/properties.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  husk::fuzz::HUSK_FUZZ_TARGET({reinterpret_cast<const char*>(data), size});
  return 0;
}
