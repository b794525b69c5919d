#include "audit/scan/sql_shape.hpp"

#include <span>
#include <unordered_map>

#include "text/strings.hpp"

namespace husk::audit {
namespace {

/// guest/parse.py sends no more of a string.
constexpr std::size_t longest_string = 160;

// clang-format off
/// How statements start. `N` is a name or a spliced value, `'` a quoted text, `$` the end, and `...` anything
/// but prose. `|` parts choices, and `?` makes a step optional.
constexpr std::string_view in_any_case[] = {
    "select ... from (",
    "select ... from N N? $|;|,|(|)|where|join|inner|left|right|cross|full|natural|order|group|limit|union|as|for",
    "select *|' $|;|,|as",
    "select N ( ... ) $|;|,|as|::",
    "insert|replace|merge into|overwrite N $|;",
    "insert|replace|merge into|overwrite N N? (|values|select|set|using|default|as|with",
    "begin N? ; select|insert|update|delete|create|drop|alter",
    "update N N? set N? $|;|=|(|where",
    "delete from N N? $|;|where|using|returning",
    "with N ... as ( N",
    "create table|view N $|;|(|as|like|using",
    "create index N? on N (|using",
    "drop table|view|index|database|schema N $|;|,|cascade|on",
    "alter table N add|drop|rename|alter|set|modify|change|owner|enable|disable",
    "truncate table N $|;|,|cascade|restart",
    "pragma N (|=",
    "copy ( select",
    "copy N ... from|to stdin|stdout",
    "explain N? N? select|insert|update|delete|with",
};

/// In lower case these are as likely to be English, or a shell's commands.
constexpr std::string_view in_capitals[] = {
    "select *|'|(|distinct|top|case",
    "select N $|;|,|(|as|::|+|-|=|where",
    "create|drop|alter table|view|index|database|schema|user|role|extension|sequence|function|trigger|type N|'",
    "grant|revoke ... on|to|from N|'",
    "call|exec|execute N (|'",
    "set N N? N? =|to|'",
    "show N N? N? from|in|like|where N|'",
    "describe|use|truncate|vacuum|analyze|listen|notify|unload N N? $|;|,",
    "copy N ... from|to '",
    "attach|lock database|table|tables N|'",
    "where N =|<|>|!|like|in",
};
// clang-format on

using Pieces = std::vector<std::string_view>;

struct Opening {
  std::vector<Pieces> steps{};
  bool needs_capitals = false;
};

/// By their first word.
const std::unordered_map<std::string_view, std::vector<Opening>>& openings() {
  static const auto all = [] {
    std::unordered_map<std::string_view, std::vector<Opening>> made;
    const auto add = [&](std::string_view pattern, bool needs_capitals) {
      Opening opening{.needs_capitals = needs_capitals};
      for (const std::string_view step : text::split(pattern, " "))
        opening.steps.push_back(text::split(step, "|"));
      for (const std::string_view verb : opening.steps[0]) made[verb].push_back(opening);
    };
    for (const std::string_view pattern : in_any_case) add(pattern, false);
    for (const std::string_view pattern : in_capitals) add(pattern, true);
    return made;
  }();
  return all;
}

bool is_capital(char byte) {
  return byte >= 'A' && byte <= 'Z';
}

bool is_letter(char byte) {
  return is_capital(byte) || (byte >= 'a' && byte <= 'z');
}

bool is_name_byte(char byte) {
  return is_letter(byte) || (byte >= '0' && byte <= '9') || static_cast<unsigned char>(byte) > 127 ||
         text::contains("_.$@?{\"`[%", {&byte, 1});
}

std::string_view after(std::string_view words, std::string_view end) {
  const std::size_t at = words.find(end, 1);
  return at == std::string_view::npos ? "" : words.substr(at + end.size());
}

/// Without the space, comments and brackets before its first word.
std::string_view from_first_word(std::string_view sql) {
  while (true) {
    sql.remove_prefix(std::min(sql.find_first_not_of(" \t\r\n("), sql.size()));
    if (!sql.starts_with("--") && !sql.starts_with("/*")) return sql;
    sql = after(sql, sql[0] == '-' ? "\n" : "*/");
  }
}

std::string_view first_word(std::string_view sql) {
  return {sql.begin(), std::ranges::find_if_not(sql, is_letter)};
}

/// What follows a name, whose parts may be quoted or be a format's fields.
std::string_view after_name(std::string_view sql) {
  while (!sql.empty() && is_name_byte(sql[0])) {
    const std::size_t bracket = std::string_view("{\"`[").find(sql[0]);
    sql = bracket != std::string_view::npos ? after(sql, std::string_view("}\"`]").substr(bracket, 1))
          : sql.starts_with("%(")           ? after(sql, ")")
                                            : sql.substr(1);
  }
  return sql;
}

/// In lower case, and without the words that a statement can do without.
std::vector<std::string> tokens_of(std::string_view sql) {
  std::vector<std::string> tokens;
  while (!(sql = text::trim(sql)).empty()) {
    if (sql.starts_with("--") || sql.starts_with("/*")) {
      sql = after(sql, sql[0] == '-' ? "\n" : "*/");
      continue;
    }
    const std::string_view rest = sql[0] == '\''         ? after(sql, "'")
                                  : is_name_byte(sql[0]) ? after_name(sql)
                                                         : sql.substr(sql.starts_with("::") ? 2 : 1);
    std::string token = sql[0] == '\'' ? "'" : text::lower(sql.substr(0, sql.size() - rest.size()));
    const bool optional = among<std::string_view>(
        token, {"if", "not", "exists", "or", "replace", "ignore", "temp", "temporary", "unique", "virtual",
                "external", "materialized", "only", "concurrently", "recursive", "unlogged"});
    if (!optional || tokens.empty()) tokens.push_back(std::move(token));
    sql = rest;
  }
  return tokens;
}

bool is_english(std::string_view token) {
  return among(token, {"the", "an", "your", "this", "these", "those", "that", "which", "please", "failed"});
}

/// A word that may be a name, but as well part of a sentence.
bool is_bare_word(std::string_view token) {
  return std::ranges::all_of(token, is_letter) &&
         !among(token,
                {"select", "delete", "from",  "as",   "distinct", "all",   "top",   "case",   "when", "then",
                 "else",   "end",    "and",   "is",   "null",     "in",    "over",  "by",     "like", "on",
                 "join",   "order",  "group", "desc", "asc",      "limit", "union", "between"});
}

class Matcher {
 public:
  /// If the text is `cut`, it matches when nothing in it says otherwise.
  Matcher(std::span<const std::string> tokens, bool cut) : tokens_(tokens), cut_(cut) {}

  [[nodiscard]] bool matches(std::span<const Pieces> steps, std::size_t at = 0) const {
    if (steps.empty() || (cut_ && at + 1 >= tokens_.size())) return true;
    const Pieces& choices = steps[0];
    const auto rest = steps.subspan(1);
    if (choices[0] == "...")
      return matches(rest, at) || (at < tokens_.size() && !is_prose(at, 3) && matches(steps, at + 1));
    if (choices[0] == "N?" && matches(rest, at)) return true;
    if (at == tokens_.size()) return choices[0] == "$";
    const std::string_view token = tokens_[at];
    const bool is_name = choices[0].starts_with('N') && is_name_byte(token[0]) && !is_english(token);
    return (is_name || std::ranges::count(choices, token) > 0) && matches(rest, at + 1);
  }

  /// Whether a word of English starts here, or so many bare words in a row.
  [[nodiscard]] bool is_prose(std::size_t at, std::size_t words) const {
    return is_english(tokens_[at]) ||
           (at + words <= tokens_.size() && std::ranges::all_of(tokens_.subspan(at, words), is_bare_word));
  }

 private:
  std::span<const std::string> tokens_;
  bool cut_;
};

bool is_in_capitals(std::string_view word) {
  return std::ranges::all_of(word, is_capital);
}

bool has_opening(std::string_view verb, const std::vector<std::string>& tokens, bool cut) {
  const auto found = openings().find(tokens[0]);
  return found != openings().end() && std::ranges::any_of(found->second, [&](const Opening& opening) {
           return (!opening.needs_capitals || is_in_capitals(verb)) &&
                  Matcher(tokens, cut).matches(opening.steps);
         });
}

bool is_opening_word(std::string_view word) {
  return word.size() <= 8 && openings().contains(text::lower(word));
}

/// "Select a file from {}" is valid SQL, so without capitals or SQL's own signs it mustn't read as a
/// sentence.
bool is_sentence(std::string_view sql, const std::vector<std::string>& tokens) {
  const std::string_view verb = first_word(sql);
  const auto is_sign = [](std::string_view token) { return among(token, {"=", "*", "where", "values"}); };
  if (is_in_capitals(verb) || std::ranges::any_of(tokens, is_sign)) return false;
  if (is_capital(verb[0]) || sql.ends_with('.') || sql.ends_with('?')) return true;
  if (!among<std::string_view>(tokens[0], {"select", "delete"})) return false;
  const Matcher matcher(tokens, false);
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (matcher.is_prose(at, 2)) return true;
  }
  return false;
}

bool joins_text(const Node& node) {
  if (among(node.kind, {Kind::list, Kind::tuple}))
    return node.role == Role::argument && last_name(*node.parent) == "join";
  return node.kind == Kind::f_string || (node.kind == Kind::binary && node.text == "Add");
}

}  // namespace

bool starts_as_sql(std::string_view literal) {
  const std::string_view sql = from_first_word(literal);
  const std::string_view word = first_word(sql);
  if (word.size() == sql.size()) return among(word, {"SELECT", "UPDATE"});
  if (!text::contains(" \t\r\n(*;", sql.substr(word.size(), 1))) return false;
  return is_in_capitals(word)
             ? is_opening_word(word)
             : among<std::string_view>(
                   text::lower(word),
                   {"select", "insert", "update", "delete", "create", "drop", "alter", "with", "pragma",
                    "truncate", "replace", "explain", "grant", "show", "merge", "begin", "copy"});
}

bool may_have_placeholder(std::string_view literal) {
  return literal.size() >= longest_string || literal.find_first_of("?%:$@") != std::string_view::npos;
}

bool opens_statement(const Node& string) {
  std::string sql(from_first_word(string.text));
  if (!is_opening_word(first_word(sql))) return false;
  const Node* whole = &string;
  while (joins_text(*whole->parent)) whole = whole->parent;
  bool cut = string.text.size() >= longest_string;
  for (const Node* part = string.end; part < whole->end && !cut;
       part = joins_text(*part) ? part + 1 : part->end) {
    if (among(part->parent->kind, {Kind::list, Kind::tuple})) sql += ' ';
    if (!joins_text(*part)) sql += part->kind == Kind::string ? part->text : "{}";
    cut = sql.size() >= longest_string;
  }
  const std::vector<std::string> tokens = tokens_of(sql);
  return has_opening(first_word(sql), tokens, cut) && !is_sentence(text::trim(sql), tokens);
}

bool may_open_statement(std::string_view before, std::string_view word, std::string_view rest) {
  if (word.size() < 3 || word.size() > 9) return false;
  const std::size_t last = before.find_last_not_of(" \t\r\n(\\");
  if (last == std::string_view::npos) return false;
  // After an escape, the word has its letter.
  if (before.ends_with('\\')) {
    word.remove_prefix(1);
    rest.remove_prefix(1);
  } else if (!text::contains("\"'}/", before.substr(last, 1)) &&
             !before.substr(0, last + 1).ends_with("\\n")) {
    const std::size_t from = last - std::min(last, longest_string);
    const std::string_view line = before.substr(from, last + 1 - from);
    if (before.find('\n', last) == std::string_view::npos ||
        !text::contains(line.substr(line.rfind('\n') + 1), "--"))
      return false;
  }
  rest = rest.substr(0, longest_string);
  return is_opening_word(word) &&
         has_opening(word, tokens_of(rest.substr(0, rest.find_first_of("\"'\\"))), true);
}

}  // namespace husk::audit
