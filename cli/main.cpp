#include <husk/error.hpp>

#include "commands.hpp"
#include "console.hpp"

int main(int argc, char** argv) {
  using namespace husk::cli;
  try {
    CLI::App program("Runs untrusted Python in a hardened container, and says what happened.", "husk");
    int exit_code = 0;
    add_image(program, exit_code);
    CLI11_PARSE(program, argc, argv);
    return exit_code;
  } catch (const std::exception& error) {
    say(error.what());
    return exit_failed;
  }
}
