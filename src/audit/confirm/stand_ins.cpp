#include "audit/confirm/stand_ins.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "audit/among.hpp"
#include "audit/confirm/sql_text.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::audit::confirming {
namespace {

/// Where a placeholder stands, as far as that decides whether PostgreSQL takes it, and as what type.
enum class Spot { other, compared, stored, pattern, count };

class Spots {
 public:
  explicit Spots(const std::vector<SqlToken>& tokens) : tokens_(tokens) {
    for (std::size_t at = 0; at < tokens.size(); ++at) step(at);
    // The server binds values only in one statement that reads or writes rows.
    const bool is_one = std::ranges::count(tokens, SqlToken{SqlToken::Kind::symbol, ";"}) ==
                        (word(tokens.size() - 1) == ";" ? 1 : 0);
    if (!is_one || !among(word(0), {"select", "insert", "update", "delete", "with"}))
      spots_.assign(tokens.size(), {});
  }

  [[nodiscard]] Spot at(std::size_t index) const { return spots_[index]; }

 private:
  struct Level {
    std::string_view clause{};
    bool is_list = false;
  };

  /// A keyword, a bare name or a symbol. Otherwise, and past either end, it is empty.
  [[nodiscard]] std::string_view word(std::size_t at) const {
    const bool bare =
        at < tokens_.size() && among(tokens_[at].kind, {SqlToken::Kind::word, SqlToken::Kind::symbol});
    return bare ? std::string_view(tokens_[at].text) : "";
  }

  void step(std::size_t at) {
    const std::string_view now = word(at);
    const std::string_view before = word(at - 1);
    Level& level = levels_.back();
    spots_.push_back(tokens_[at].kind == SqlToken::Kind::placeholder ? spot(at, level) : Spot::other);
    if (now == "(") {
      const bool is_row = level.clause == "values" && !level.is_list && among(before, {"values", ","});
      levels_.push_back({level.clause, is_row || before == "in"});
    } else if (now == ")" && levels_.size() > 1) {
      levels_.pop_back();
    } else if (among(now, {"select", "where", "on", "having", "set", "values", "group", "order", "returning",
                           "conflict"})) {
      // These have to repeat an expression from elsewhere, and two placeholders are never the same one.
      const bool repeats = before == "distinct" || (level.clause == "conflict" && now == "where");
      level = {repeats ? "conflict" : now};
    }
  }

  [[nodiscard]] Spot spot(std::size_t at, const Level& level) const {
    const std::string_view before = word(at - 1);
    const std::string_view next = word(at + 1);
    const bool filters = among(level.clause, {"where", "on", "having"});
    if (filters && before == "||" && at > 1 && tokens_[at - 2].kind == SqlToken::Kind::string)
      return Spot::pattern;
    const bool ends = at + 1 == tokens_.size() || tokens_[at + 1].kind == SqlToken::Kind::word ||
                      among(next, {")", ",", ";"});
    if (!ends || among(next, {"is", "at", "collate"})) return Spot::other;
    if (among(before, {"limit", "offset"})) return Spot::count;
    if (filters && among(before, {"like", "ilike"})) return Spot::pattern;
    const bool is_item = level.is_list && among(before, {"(", ","}) && among(next, {")", ","});
    const bool is_bound = before == "between" || (before == "and" && word(at - 3) == "between");
    if (filters && (is_item || is_bound || among(before, {"=", "<", ">"}))) return Spot::compared;
    if ((level.clause == "values" && is_item) || (level.clause == "set" && before == "="))
      return Spot::stored;
    return Spot::other;
  }

  const std::vector<SqlToken>& tokens_;
  std::vector<Level> levels_{{}};
  std::vector<Spot> spots_;
};

/// A bound value, and how the text had it before.
struct Binding {
  Spot spot = Spot::other;
  std::string_view type{};
  bool was_quoted = false;
  bool was_bare = false;
};

bool holds(std::string_view driver, const Binding& value) {
  const bool is_text = value.type == "str";
  const bool is_number = value.type == "int" && value.was_bare && !value.was_quoted;
  // It takes only the Python type of the column, which isn't known unless the SQL shows it.
  if (driver == "asyncpg")
    return is_text ? value.spot == Spot::pattern
                   : is_number && among(value.spot, {Spot::compared, Spot::count});
  // It writes the literal itself, so the server gets the text that it got before.
  if (driver == "psycopg2" && (is_number || (is_text && value.was_quoted && !value.was_bare))) return true;
  return value.spot != Spot::other && (is_text || is_number);
}

bool is_spelt_for(const Call& call, const std::string& name) {
  if (call.api.starts_with("sqlite3")) return true;
  if (call.style == "$1") return text::contains(call.text, "$" + name);
  return text::contains(call.text, text::to_integer<int>(name) ? "%s" : "%(" + name + ")s");
}

}  // namespace

std::optional<std::string> doubt_of_server(const Call& before, const Call& after, bool by_rule) {
  const std::string& driver = after.stand_in_for;
  if (driver.empty() ||
      (before.text == after.text && before.bound == after.bound && before.types == after.types))
    return std::nullopt;
  const std::string start = fmt::format("only a stand-in for {} ran the new SQL, and ", text::quote(driver));
  const bool is_tested_orm = among<std::string_view>(
      driver, {"postgresql", "postgresql+psycopg2", "postgresql+psycopg", "django.db.backends.postgresql"});
  if (!among<std::string_view>(driver, {"psycopg2", "psycopg", "asyncpg"}) && !(is_tested_orm && by_rule))
    return start + "it hasn't been tried on that server";

  const std::vector<SqlToken> old = sql_tokens(before.text, before.dialect);
  const std::vector<SqlToken> now = sql_tokens(after.text, after.dialect);
  const Spots spots(now);
  std::multiset<std::pair<std::string, std::string>> were_bound;
  for (const auto& [name, type] : before.types) {
    if (before.bound.contains(name)) were_bound.emplace(before.bound.at(name), type);
  }
  std::set<std::string> used;
  for (std::size_t at = 0; at < now.size(); ++at) {
    const std::string& name = now[at].text;
    if (now[at].kind != SqlToken::Kind::placeholder) continue;
    if (!after.bound.contains(name) || !after.types.contains(name) || !is_spelt_for(after, name))
      return start + "the driver doesn't take its placeholders";
    used.insert(name);
    const std::string& value = after.bound.at(name);
    const std::string& type = after.types.at(name);
    const Binding binding{spots.at(at), type,
                          std::ranges::count(old, SqlToken{SqlToken::Kind::string, value}) > 0,
                          std::ranges::count(old, SqlToken{SqlToken::Kind::word, text::lower(value)}) > 0};
    const bool is_old = !binding.was_quoted && !binding.was_bare && were_bound.contains({value, type});
    if (!is_old && !holds(driver, binding)) {
      return start +
             (binding.spot == Spot::other
                  ? fmt::format("the server may not take a bound value where {} was", text::quote(value))
                  : fmt::format("the column's type may not take a bound {}", text::printable(type)));
    }
  }
  if (used.size() != after.bound.size()) return start + "it has more values than placeholders";
  // Without a value that is newly bound, its literals were rewritten in some other way.
  if (before.bound == after.bound && old != now) return start + "no rule covers how it changed";
  return std::nullopt;
}

std::optional<std::string> doubt_of_server(const std::vector<Control>& before,
                                           const std::vector<Control>& after, bool by_rule) {
  for (std::size_t control = 0; control < std::min(before.size(), after.size()); ++control) {
    const std::vector<Call>& old = before[control].run.calls;
    const std::vector<Call>& now = after[control].run.calls;
    for (std::size_t call = 0; call < std::min(old.size(), now.size()); ++call) {
      if (auto doubt = doubt_of_server(old[call], now[call], by_rule)) return doubt;
    }
  }
  return std::nullopt;
}

}  // namespace husk::audit::confirming
