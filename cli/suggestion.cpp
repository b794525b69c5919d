#include "suggestion.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::cli {
namespace {

/// The whole command that was probably meant, or nothing.
std::string likely_meant(const Outline& command, const std::string& word) {
  if (word.ends_with(".py") && command.subcommand("run") != nullptr) return command.path + " run FILE";
  if (word.ends_with(".jsonl") && command.subcommand("batch") != nullptr) return command.path + " batch FILE";
  for (const Parameter& parameter : command.flags) {
    if (parameter.flags.back() == "--" + word) return command.path + " --" + word;
  }
  // Deeper commands count too, so that `husk build` leads to `husk image build`.
  const auto candidates = command.all();
  for (std::size_t edits = 0; edits <= (word.size() < 4 ? 1U : 2U); ++edits) {
    for (const Outline* candidate : candidates) {
      const bool abbreviated = edits > 0 && word.size() > 1 && candidate->name.starts_with(word);
      if (candidate != &command && (abbreviated || text::within_edits(edits, word, candidate->name)))
        return candidate->path;
    }
  }
  return "";
}

}  // namespace

std::string no_such_subcommand(const Outline& command, std::string_view word) {
  const std::string complaint = fmt::format("{} isn't a command of `{}`", text::quote(word), command.path);
  if (const std::string meant = likely_meant(command, text::lower(word)); !meant.empty())
    return fmt::format("{}: did you mean `{}`?", complaint, meant);
  std::vector<std::string> names(command.subcommands.size());
  std::ranges::transform(command.subcommands, names.begin(), &Outline::name);
  return fmt::format("{}: choose one of {}", complaint, fmt::join(names, ", "));
}

}  // namespace husk::cli
