#include "completion.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "text/strings.hpp"

namespace husk::cli {
namespace {

using Offer = Parameter::Offer;

// Bash makes three words of --flag=value, and as many of a value that holds = or a colon.
constexpr const char* bash_function = R"bash(
_husk() {
  local command=husk subcommands flags offer flag='' word i current=${COMP_WORDS[COMP_CWORD]}
  _husk_command "$command"
  for ((i = 1; i < COMP_CWORD; i++)); do
    word=${COMP_WORDS[i]}
    if [[ $flag ]]; then
      [[ $word == [=:] || ${COMP_WORDS[i + 1]} == [=:] ]] || flag=''
    elif [[ $word == -- ]]; then
      compopt -o default
      return
    elif _husk_flag "$command $word"; then
      flag=$word
    elif [[ " $subcommands " == *" $word "* ]]; then
      command+=" $word"
      _husk_command "$command"
    fi
  done
  if [[ $flag ]]; then
    _husk_flag "$command $flag"
    [[ $current != = ]] || current=''
  elif [[ $current == -* ]]; then
    offer=$flags
  else
    _husk_command "$command"
    offer=${subcommands:-$offer}
  fi
  case $offer in
    :files) compopt -o default ;;
    :folders) compopt -o dirnames ;;
    *) mapfile -t COMPREPLY < <(compgen -W "$offer" -- "$current") ;;
  esac
}

complete -F _husk husk
)bash";

constexpr const char* zsh_branch = R"zsh(
{0}() {{
  local curcontext=$curcontext state state_descr line
  local -A opt_args
  local -a subcommands=({1})
  _arguments -C {2} '1:command:->command' '*::argument:->argument' && return
  case $state in
    command) _describe command subcommands ;;
    argument) (( $+functions[{0}_$words[1]] )) && {0}_$words[1] ;;
  esac
}}
)zsh";

constexpr const char* zsh_start = R"zsh(
if [[ $funcstack[1] == _husk ]]; then _husk "$@"; else compdef _husk husk; fi
)zsh";

std::string single_quoted(std::string_view word) {
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string bash_offer(const Parameter& parameter) {
  if (parameter.offer == Offer::files) return ":files";
  if (parameter.offer == Offer::folders) return ":folders";
  return fmt::format("{}", fmt::join(parameter.choices, " "));
}

/// For a field of an _arguments specification.
std::string zsh_escaped(std::string_view field) {
  std::string escaped;
  for (const char c : field) {
    if (text::contains("\\[]:", {&c, 1})) escaped += '\\';
    escaped += c == '\n' ? ' ' : c;
  }
  return escaped;
}

std::string zsh_value(const Parameter& parameter) {
  std::string action = fmt::format("({})", fmt::join(parameter.choices, " "));
  if (parameter.offer == Offer::files) action = "_files";
  if (parameter.offer == Offer::folders) action = "_files -/";
  // A blank shows the placeholder. In an operand's place, it would also keep zsh from inserting a flag.
  if (parameter.offer == Offer::nothing && !parameter.flags.empty()) action = " ";
  return fmt::format(":{}:{}", zsh_escaped(parameter.placeholder), action);
}

std::string zsh_specifications(const Outline& command) {
  std::vector<std::string> specifications;
  for (const Parameter& parameter : command.flags) {
    const bool valued = !parameter.placeholder.empty();
    for (const std::string& flag : parameter.flags) {
      const char* const joint = flag.starts_with("--") ? "=" : "+";
      specifications.push_back(fmt::format("{}{}{}[{}]{}", parameter.repeats ? "*" : "", flag,
                                           valued ? joint : "", zsh_escaped(parameter.help),
                                           valued ? zsh_value(parameter) : ""));
    }
  }
  for (const Parameter& operand : command.operands)
    specifications.push_back((operand.repeats ? "*" : "") + zsh_value(operand));
  std::ranges::transform(specifications, specifications.begin(), single_quoted);
  return fmt::format("\\\n    {}", fmt::join(specifications, " \\\n    "));
}

}  // namespace

std::string bash_completion(const Outline& program) {
  std::string command_cases;
  std::string flag_cases;
  for (const Outline* command : program.all()) {
    std::vector<std::string> subcommands(command->subcommands.size());
    std::ranges::transform(command->subcommands, subcommands.begin(), &Outline::name);
    std::vector<std::string> flags;
    for (const Parameter& parameter : command->flags) {
      for (const std::string& flag : parameter.flags) {
        flags.push_back(flag);
        if (parameter.placeholder.empty()) continue;
        flag_cases += fmt::format("    '{} {}') offer={} ;;\n", command->path, flag,
                                  single_quoted(bash_offer(parameter)));
      }
    }
    command_cases +=
        fmt::format("    '{}') subcommands='{}' flags='{}' offer={} ;;\n", command->path,
                    fmt::join(subcommands, " "), fmt::join(flags, " "),
                    single_quoted(command->operands.empty() ? "" : bash_offer(command->operands[0])));
  }
  return fmt::format(
      "# Made by `husk completion bash`.\n\n"
      "_husk_command() {{\n  case $1 in\n{}  esac\n}}\n\n"
      "# Fails for a flag that takes no value.\n"
      "_husk_flag() {{\n  case $1 in\n{}    *) return 1 ;;\n  esac\n}}\n{}",
      command_cases, flag_cases, bash_function);
}

std::string zsh_completion(const Outline& program) {
  std::string script = "#compdef husk\n# Made by `husk completion zsh`.\n";
  for (const Outline* command : program.all()) {
    std::string function = "_" + command->path;
    std::ranges::replace(function, ' ', '_');
    if (command->subcommands.empty()) {
      script += fmt::format("\n{}() {{\n  _arguments -S {}\n}}\n", function, zsh_specifications(*command));
      continue;
    }
    std::string subcommands;
    for (const Outline& child : command->subcommands)
      subcommands += "\n    " + single_quoted(child.name + ":" + child.description);
    script += fmt::format(fmt::runtime(zsh_branch), function, subcommands, zsh_specifications(*command));
  }
  return script + zsh_start;
}

}  // namespace husk::cli
