#include "suggestion.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::cli {
namespace {

/// Whether so many insertions, deletions, replacements or swaps of neighbours make one word of the other.
bool within(std::size_t edits, std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty() && a[0] == b[0]) {
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  if (a.empty() || b.empty()) return a.size() + b.size() <= edits;
  if (edits == 0) return false;
  const bool swapped = a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0];
  return within(edits - 1, a.substr(1), b) || within(edits - 1, a, b.substr(1)) ||
         within(edits - 1, a.substr(1), b.substr(1)) ||
         (swapped && within(edits - 1, a.substr(2), b.substr(2)));
}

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
      if (candidate != &command && (abbreviated || within(edits, word, candidate->name)))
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
