#include "audit/confirm/sql_text.hpp"

#include <algorithm>

#include "text/strings.hpp"

namespace husk::audit::confirming {
namespace {

using Kind = SqlToken::Kind;

bool is_word_byte(char byte) {
  const auto value = static_cast<unsigned char>(byte);
  return value > 0x7f || byte == '_' || (byte >= '0' && byte <= '9') ||
         ((value | 0x20U) >= 'a' && (value | 0x20U) <= 'z');
}

class Lexer {
 public:
  Lexer(std::string_view sql, std::string_view dialect)
      : rest_(sql), mysql_(dialect == "mysql"), postgresql_(dialect == "postgresql") {}

  std::vector<SqlToken> all() {
    while (!rest_.empty()) step();
    return std::move(tokens_);
  }

 private:
  bool take(std::string_view start) {
    if (!rest_.starts_with(start)) return false;
    rest_.remove_prefix(start.size());
    return true;
  }

  std::string take_through(std::string_view end) {
    std::string taken(rest_.substr(0, rest_.find(end)));
    rest_.remove_prefix(std::min(rest_.size(), taken.size() + end.size()));
    return taken;
  }

  std::string take_word() {
    std::string word(rest_.begin(), std::ranges::find_if_not(rest_, is_word_byte));
    rest_.remove_prefix(word.size());
    return word;
  }

  void quoted(Kind kind, char quote, bool backslashes) {
    std::string content;
    const std::string end(1, quote);
    while (!rest_.empty()) {
      if (take(end + end)) {
        content += quote;
        continue;
      }
      if (take(end)) break;
      if (backslashes && rest_.size() > 1) take("\\");
      content += rest_.front();
      rest_.remove_prefix(1);
    }
    tokens_.push_back({kind, content});
  }

  bool skip_comment() {
    const bool dashes = rest_.starts_with("--") && (!mysql_ || rest_.size() == 2 || rest_[2] <= ' ');
    if (dashes || (mysql_ && rest_.starts_with('#'))) {
      take_through("\n");
    } else if (take("/*")) {
      take_through("*/");
    } else {
      return false;
    }
    return true;
  }

  void dollar() {
    const std::string tag = take_word();
    if (postgresql_ && take("$")) {
      tokens_.push_back({Kind::string, take_through("$" + tag + "$")});
    } else {
      tokens_.push_back({Kind::placeholder, tag});
    }
  }

  void step() {
    if (skip_comment()) return;
    if (take("'")) return quoted(Kind::string, '\'', mysql_);
    if (postgresql_ && (take("E'") || take("e'"))) return quoted(Kind::string, '\'', true);
    if (take("\"")) return quoted(mysql_ ? Kind::string : Kind::name, '"', mysql_);
    if (!postgresql_ && take("`")) return quoted(Kind::name, '`', false);
    if (!postgresql_ && !mysql_ && take("[")) return tokens_.push_back({Kind::name, take_through("]")});
    if (take("$")) return dollar();
    if (take("%(")) return tokens_.push_back({Kind::placeholder, take_through(")s")});
    if (take("%s")) return tokens_.push_back({Kind::placeholder, std::to_string(++positions_)});
    if (take("?")) {
      const std::string number = take_word();
      return tokens_.push_back({Kind::placeholder, number.empty() ? std::to_string(++positions_) : number});
    }
    if (is_word_byte(rest_.front())) return tokens_.push_back({Kind::word, text::lower(take_word())});
    const bool named = rest_.size() > 1 && is_word_byte(rest_[1]);
    if (named && take(":")) return tokens_.push_back({Kind::placeholder, take_word()});
    const std::size_t length = rest_.starts_with("||") || rest_.starts_with("::") ? 2 : 1;
    if (rest_.front() > ' ') tokens_.push_back({Kind::symbol, std::string(rest_.substr(0, length))});
    rest_.remove_prefix(length);
  }

  std::string_view rest_;
  bool mysql_;
  bool postgresql_;
  int positions_ = 0;
  std::vector<SqlToken> tokens_;
};

}  // namespace

std::vector<SqlToken> sql_tokens(std::string_view sql, std::string_view dialect) {
  return Lexer(sql, dialect).all();
}

}  // namespace husk::audit::confirming
