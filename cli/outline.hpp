// The command line as plain data, from which completion, the man page and suggestions are made.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace husk::cli {

/// A flag, or an operand.
struct Parameter {
  /// What a shell can offer for the value. FILE or PATH in its placeholder means files, and DIR folders.
  enum class Offer { nothing, files, folders, choices };

  std::vector<std::string> flags{};  ///< With their dashes. An operand has none.
  std::string placeholder{};         ///< Empty for a flag that takes no value.
  std::string help{};
  std::string variable{};  ///< The environment variable that sets its default.
  Offer offer = Offer::nothing;
  std::vector<std::string> choices{};
  bool required = false;
  bool repeats = false;
};

struct Outline {
  std::string name{};
  std::string path{};  ///< As it is typed: "husk image build".
  std::string description{};
  std::string footer{};
  std::vector<Parameter> flags{};
  std::vector<Parameter> operands{};
  std::vector<Outline> subcommands{};

  /// Null if there is none of that name.
  [[nodiscard]] const Outline* subcommand(std::string_view wanted) const;

  /// This command and all beneath it, each before its subcommands.
  [[nodiscard]] std::vector<const Outline*> all() const;
};

/// Has a shell offer these as the option's value, and returns the option. It doesn't check the value.
CLI::Option* offer(CLI::Option* option, std::vector<std::string> choices);

/// Leaves out what `--help` hides.
Outline outline_of(const CLI::App& command);

}  // namespace husk::cli
