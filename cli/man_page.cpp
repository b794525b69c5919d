#include "man_page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <husk/version.hpp>

#include <algorithm>
#include <map>

#include "text/strings.hpp"

namespace husk::cli {
namespace {

constexpr const char* closing = R"roff(.TP
.B NO_COLOR
If not empty, a script's colours are kept from the terminal.
.SH EXIT STATUS
.B husk run
exits as its section says.
The other commands exit with 0 for all clear, 1 if something failed or was found,
and 125 if husk itself failed or was called wrongly.
.SH SEE ALSO
.BR docker (1),
.BR kubectl (1),
.BR podman (1),
.BR timeout (1)
)roff";

/// Text that roff neither takes for a request nor beautifies, so that examples can be pasted.
std::string roff(std::string_view line) {
  std::string escaped = line.starts_with('.') ? "\\&" : "";
  for (const char c : line) {
    switch (c) {
      case '\\': escaped += "\\e"; break;
      case '-': escaped += "\\-"; break;
      case '\'': escaped += "\\(aq"; break;
      case '`': escaped += "\\(ga"; break;
      case '^': escaped += "\\(ha"; break;
      case '~': escaped += "\\(ti"; break;
      case '\n': escaped += ' '; break;
      default: escaped += c;
    }
  }
  return escaped;
}

std::string synopsis(const Outline& command) {
  std::string line = fmt::format("\\fB{}\\fR", roff(command.path));
  if (command.flags.size() > 1) line += " [\\fIOPTIONS\\fR]";  // All have --help.
  for (const Parameter& operand : command.operands) {
    const std::string word =
        fmt::format("\\fI{}\\fR{}", roff(operand.placeholder), operand.repeats ? "..." : "");
    line += operand.required ? " " + word : " [" + word + "]";
  }
  return line + "\n";
}

std::string entry(const Parameter& parameter) {
  std::string tag;
  for (const std::string& flag : parameter.flags)
    tag += fmt::format("{}\\fB{}\\fR", tag.empty() ? "" : ", ", roff(flag));
  if (!parameter.placeholder.empty())
    tag += fmt::format("{}\\fI{}\\fR", tag.empty() ? "" : " ", roff(parameter.placeholder));
  const bool repeatable = parameter.repeats && !parameter.flags.empty();
  return fmt::format(".TP\n{}\n{}{}\n", tag, roff(parameter.help), repeatable ? " (repeatable)" : "");
}

/// A footer's indented lines are examples, and keep their layout. The rest is prose.
std::string notes(std::string_view footer) {
  std::string page;
  bool in_example = false;
  for (const std::string_view line : text::split(footer, "\n")) {
    const bool example = line.starts_with(' ');
    if (in_example && !example) page += ".EE\n";
    if (!example && (page.empty() || in_example || line == "Examples:")) page += ".PP\n";
    if (example && !in_example) page += ".EX\n";
    page += roff(line) + "\n";
    in_example = example;
  }
  return in_example ? page + ".EE\n" : page;
}

std::string section(const Outline& command) {
  std::string page = fmt::format(".SS {}\n{}.\n", roff(command.path), roff(command.description));
  for (const Parameter& operand : command.operands) page += entry(operand);
  for (const Parameter& flag : command.flags) {
    if (flag.flags.back() != "--help") page += entry(flag);
  }
  return page + notes(command.footer);
}

}  // namespace

std::string man_page(const Outline& program) {
  std::vector<std::string> synopses;
  std::string sections;
  std::map<std::string, std::string> flag_of_variable;
  for (const Outline* command : program.all()) {
    if (!command->subcommands.empty()) continue;
    synopses.push_back(synopsis(*command));
    sections += section(*command);
    for (const Parameter& flag : command->flags) {
      if (!flag.variable.empty()) flag_of_variable.emplace(flag.variable, flag.flags.back());
    }
  }
  std::string page = fmt::format(
      ".nr HY 0\n.TH HUSK 1 \"\" \"husk {}\" \"User Commands\"\n.nh\n.ad l\n"
      ".SH NAME\nhusk \\- run untrusted Python in a hardened container\n"
      ".SH SYNOPSIS\n{}.SH DESCRIPTION\n{}\nDefaults stand in square brackets.\n{}.SH OPTIONS\n",
      version(), fmt::join(synopses, ".br\n"), roff(program.description), notes(program.footer));
  for (const Parameter& flag : program.flags) page += entry(flag);
  page += ".SH COMMANDS\n" + sections + ".SH ENVIRONMENT\n";
  for (const auto& [variable, flag] : flag_of_variable)
    page += fmt::format(".TP\n.B {}\nThe default of \\fB{}\\fR.\n", variable, roff(flag));
  return page + closing;
}

}  // namespace husk::cli
