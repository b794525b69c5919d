#include "outline.hpp"

#include <algorithm>
#include <map>

#include "commands.hpp"
#include "completion.hpp"
#include "console.hpp"
#include "man_page.hpp"
#include "text/strings.hpp"

namespace husk::cli {
namespace {

/// CLI11 has no place in an option for data of our own.
std::map<const CLI::Option*, std::vector<std::string>>& offered_choices() {
  static std::map<const CLI::Option*, std::vector<std::string>> choices;
  return choices;
}

Parameter parameter_of(const CLI::Option& option) {
  Parameter parameter{.help = option.get_description(),
                      .variable = option.get_envname(),
                      .required = option.get_required(),
                      .repeats = option.get_expected_max() > 1};
  for (const std::string& name : option.get_snames()) parameter.flags.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) parameter.flags.push_back("--" + name);
  if (option.get_items_expected_max() == 0) return parameter;

  if (!option.get_default_str().empty()) parameter.help += " [" + option.get_default_str() + "]";
  const std::string type = option.get_type_name();
  parameter.placeholder = type.substr(0, type.find(":{"));
  if (parameter.placeholder == "TEXT" && parameter.flags.empty()) {
    parameter.placeholder = option.get_name(true);
    for (char& c : parameter.placeholder) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  }
  if (offered_choices().contains(&option)) {
    parameter.choices = offered_choices().at(&option);
    parameter.offer = Parameter::Offer::choices;
  } else if (text::contains(type, "FILE") || text::contains(type, "PATH")) {
    parameter.offer = Parameter::Offer::files;
  } else if (text::contains(type, "DIR")) {
    parameter.offer = Parameter::Offer::folders;
  }
  return parameter;
}

std::string path_of(const CLI::App& command) {
  return (command.get_parent() != nullptr ? path_of(*command.get_parent()) + " " : "") + command.get_name();
}

}  // namespace

CLI::Option* offer(CLI::Option* option, std::vector<std::string> choices) {
  offered_choices()[option] = std::move(choices);
  return option;
}

const Outline* Outline::subcommand(std::string_view wanted) const {
  const auto found = std::ranges::find(subcommands, wanted, &Outline::name);
  return found != subcommands.end() ? &*found : nullptr;
}

std::vector<const Outline*> Outline::all() const {
  std::vector<const Outline*> commands{this};
  for (const Outline& child : subcommands) std::ranges::copy(child.all(), std::back_inserter(commands));
  return commands;
}

Outline outline_of(const CLI::App& command) {
  Outline outline{.name = command.get_name(),
                  .path = path_of(command),
                  .description = command.get_description(),
                  .footer = command.get_footer()};
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_group().empty()) continue;
    (option->nonpositional() ? outline.flags : outline.operands).push_back(parameter_of(*option));
  }
  const auto shown = [](const CLI::App* child) { return !child->get_group().empty(); };
  for (const CLI::App* child : command.get_subcommands(shown)) {
    Outline inner = outline_of(*child);
    if (inner.name.empty()) {  // CLI11 keeps an option group as a subcommand with no name.
      std::ranges::copy_if(inner.flags, std::back_inserter(outline.flags),
                           [](const Parameter& flag) { return flag.flags.back() != "--help"; });
    } else {
      outline.subcommands.push_back(std::move(inner));
    }
  }
  return outline;
}

void add_manuals(CLI::App& program) {
  const auto shell = std::make_shared<std::string>();
  CLI::App& completion = *program.add_subcommand("completion", "Print the completion script for a shell");
  const std::vector<std::string> shells{"bash", "zsh"};
  offer(completion.add_option("shell", *shell, "bash or zsh"), shells)
      ->required()
      ->check(CLI::IsMember(shells));
  completion.footer("Examples:\n  source <(husk completion bash)\n  source <(husk completion zsh)");
  completion.callback([shell, &program] {
    const Outline outline = outline_of(program);
    print(*shell == "bash" ? bash_completion(outline) : zsh_completion(outline));
  });

  CLI::App& man = *program.add_subcommand("man", "Print the man page, in roff");
  man.footer("Examples:\n  husk man | man -l -");
  man.callback([&program] { print(man_page(outline_of(program))); });
}

}  // namespace husk::cli
