#include <husk/husk.hpp>

#include <iostream>

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): an Error is to fail the check
  const bool podman = argc > 1 && std::string_view(argv[1]) == "podman";
  const husk::Result result =
      husk::detonate("print(6 * 7)", {.engine = podman ? husk::Engine::podman : husk::Engine::docker});
  std::cout << husk::version() << ' ' << to_string(result.outcome) << ' ' << result.out;
}
