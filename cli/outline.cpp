#include "outline.hpp"

#include <husk/engine.hpp>

#include <algorithm>

#include "commands.hpp"
#include "completion.hpp"
#include "console.hpp"
#include "man_page.hpp"
#include "text/strings.hpp"

namespace husk::cli {
namespace {

/// The help of a flag that takes a list ends in its values, as in "Fail on: a, b (or worse), c [a]".
std::vector<std::string> listed_in(std::string_view help) {
  const std::size_t colon = help.rfind(':');
  if (colon == std::string_view::npos) return {};
  std::vector<std::string> values;
  for (const std::string_view item : text::split(help.substr(colon + 1), ",")) {
    const std::string_view words = text::trim(item);
    values.emplace_back(words.substr(0, words.find(' ')));
  }
  return values;
}

/// `type` is CLI11's: the placeholder, and after it the values that an IsMember check allows, as ":{a,b}".
std::vector<std::string> choices_of(const CLI::Option& option, std::string_view type) {
  if (option.check_lname("engine"))
    return {std::string(to_string(Engine::docker)), std::string(to_string(Engine::podman))};
  if (type == "A,B") return listed_in(option.get_description());
  const std::size_t brace = type.find('{');
  if (brace == std::string_view::npos) return {};
  const auto values = text::split(type.substr(brace, type.find('}') - brace), "{,");
  return {values.begin(), values.end()};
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
  parameter.choices = choices_of(option, type);
  if (!parameter.choices.empty()) {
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
  completion.add_option("shell", *shell, "bash or zsh")->required()->check(CLI::IsMember({"bash", "zsh"}));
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
