#include "mcp/habits.hpp"

#include <algorithm>

#include "text/strings.hpp"

namespace husk::mcp {
namespace {

constexpr std::string_view name_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

/// The index of the last character of the string that starts at `at`.
std::size_t end_of_string(std::string_view code, std::size_t at) {
  const std::string triple(3, code[at]);
  const std::string_view quote = code.substr(at, code.substr(at, 3) == triple ? 3 : 1);
  for (at += quote.size(); at < code.size() && code.substr(at, quote.size()) != quote; ++at) {
    if (code[at] == '\\') ++at;
  }
  return at + quote.size() - 1;
}

/// The last logical line, without its comment and without what is in its brackets and strings.
std::string outline_of_last_line(std::string_view code) {
  std::string last;
  std::string line;
  int depth = 0;
  for (std::size_t at = 0; at < code.size(); ++at) {
    const char letter = code[at];
    if (letter == '#') {
      at = std::min(code.find('\n', at), code.size()) - 1;
    } else if (letter == '\\') {
      ++at;
    } else if (letter == '\n' && depth == 0) {
      if (!text::trim(line).empty()) last = line;
      line.clear();
    } else {
      if (letter == '"' || letter == '\'') at = end_of_string(code, at);
      if (text::contains(")]}", {&letter, 1})) --depth;
      if (depth == 0 && letter != '\r') line += letter;
      if (text::contains("([{", {&letter, 1})) ++depth;
    }
  }
  return text::trim(line).empty() ? last : line;
}

bool is_one_of(std::string_view word, std::string_view words) {
  return std::ranges::count(text::split(words, " "), word) > 0;
}

bool assigns(std::string_view statement) {
  for (std::size_t at = statement.find('='); at != std::string_view::npos; at = statement.find('=', at + 2)) {
    if (at > 0 && statement.substr(at, 2) != "==" && !text::contains("!<>", statement.substr(at - 1, 1)))
      return true;
  }
  return false;
}

bool ends_with_a_value(std::string_view code) {
  const std::string line = outline_of_last_line(code);
  if (line.empty() || line[0] == ' ' || line[0] == '\t' || text::contains(line, ":")) return false;
  const std::string_view statement = text::trim(std::string_view(line).substr(line.rfind(';') + 1));
  const std::string_view first_word = statement.substr(0, statement.find_first_not_of(name_letters));
  if (statement.empty() || statement == "\"" || statement == "..." || assigns(statement) ||
      is_one_of(first_word, "assert del from global import pass raise plt logging logger os sys shutil time"))
    return false;
  if (!statement.ends_with("()")) return true;
  const std::string_view callee = statement.substr(0, statement.size() - 2);
  const std::string_view name = callee.substr(callee.find_last_not_of(name_letters) + 1);
  if (text::contains(code, "def " + std::string(name) + "("))
    return name != "main" && text::contains(code, "return ");
  return !name.starts_with("write") &&
         !is_one_of(name,
                    "append close dump exit flush info join pprint print run save "
                    "savefig show to_csv to_excel to_json to_parquet");
}

bool shows_notebook_syntax(std::string_view complaint) {
  const auto has = [&](std::string_view part) { return text::contains(complaint, part); };
  const bool magic = has("\n    !") || has("\n    %") || has("\n    pip install") || has("'await' outside");
  return (magic && has("SyntaxError")) || has("name 'display' is not defined") ||
         has("name 'get_ipython' is not defined") || has("No module named 'IPython'");
}

}  // namespace

std::vector<std::string> notes_on_habits(std::string_view code, const Result& result, bool has_sessions) {
  const std::string or_session =
      has_sessions ? ", or give a 'session', which runs code as a notebook's cell." : ".";
  if (result.succeeded() && ends_with_a_value(code))
    return {"The last line's value isn't shown, since this ran as a script: print() it" + or_session};
  if (result.exit_code == 1 && shows_notebook_syntax(result.err))
    return {"This ran as a script, which has no notebook syntax and can install nothing: use plain Python" +
            or_session};
  return {};
}

}  // namespace husk::mcp
