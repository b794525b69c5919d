// What a shell would make of a command.
#pragma once

#include <string>
#include <vector>

namespace husk::audit::confirming {

struct ShellReading {
  /// The simple commands, those in substitutions and in a further `sh -c` or `eval` too. Each starts with its
  /// program, and has its words without their quotes.
  std::vector<std::vector<std::string>> commands{};
  /// The words and operators in order. It is equal for two spellings of the same command, such as an argv and
  /// its quoted form.
  std::vector<std::string> meaning{};
  /// A shell also reads text that isn't here: its stdin, or a here-document, which isn't parsed.
  bool partial = false;
};

ShellReading read_command(const std::vector<std::string>& argv);

}  // namespace husk::audit::confirming
