#include "audit/confirm/shell_text.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "text/strings.hpp"

namespace husk::audit::confirming {
namespace {

using Words = std::vector<std::string>;

constexpr int deepest = 16;

bool is_one_of(std::string_view word, std::string_view spaced) {
  return !word.empty() && text::contains(spaced, " " + std::string(word) + " ");
}

bool is_shell(std::string_view program) {
  return is_one_of(program.substr(program.rfind('/') + 1), " sh bash dash ash ksh zsh su ");
}

bool is_wrapper(std::string_view program) {
  return is_one_of(
      program.substr(program.rfind('/') + 1),
      " sudo doas runuser env timeout nohup nice ionice time exec command xargs find setsid stdbuf flock "
      "chroot nsenter busybox docker podman kubectl ");
}

void add_command(Words words, ShellReading& reading, int depth);

class Parser {
 public:
  Parser(std::string_view& rest, ShellReading& reading, int depth)
      : rest_(rest), reading_(reading), depth_(depth) {}

  /// Up to the end, or to the bracket that closes a substitution.
  void parse(bool in_substitution) {
    if (depth_ > deepest) {
      reading_.partial = true;
      rest_ = {};
    }
    int open = 0;
    while (!rest_.empty()) {
      const char byte = next();
      open += byte == '(' ? 1 : byte == ')' ? -1 : 0;
      if (open < 0 && in_substitution) break;
      step(byte);
    }
    end_command();
  }

 private:
  char next() {
    const char byte = rest_.front();
    rest_.remove_prefix(1);
    return byte;
  }

  std::string& word() { return word_ ? *word_ : word_.emplace(); }

  void end_word() {
    if (word_) words_.push_back(*std::exchange(word_, std::nullopt));
  }

  void end_command() {
    end_word();
    add_command(std::exchange(words_, {}), reading_, depth_);
  }

  /// False if the byte starts none.
  bool substitution(char byte) {
    if (byte == '`') {
      std::string inner;
      while (!rest_.empty() && (byte = next()) != '`')
        inner += byte == '\\' && !rest_.empty() ? next() : byte;
      std::string_view rest = inner;
      Parser(rest, reading_, depth_ + 1).parse(false);
    } else if (byte == '$' && rest_.starts_with('(')) {
      next();
      Parser(rest_, reading_, depth_ + 1).parse(true);
    } else {
      return false;
    }
    word() += "$()";
    return true;
  }

  void double_quoted() {
    word();
    char byte = 0;
    while (!rest_.empty() && (byte = next()) != '"') {
      if (byte == '\\' && !rest_.empty() && text::contains("$`\"\\", rest_.substr(0, 1))) {
        word() += next();
      } else if (!substitution(byte)) {
        if (byte == '$') reading_.meaning.emplace_back("expands $");
        word() += byte;
      }
    }
    note_unless_closed(byte == '"');
  }

  void note_unless_closed(bool closed) {
    if (!closed) reading_.meaning.emplace_back("operator for a quote that never ends");
  }

  void step(char byte) {
    const auto among = [&](std::string_view bytes) { return bytes.find(byte) != std::string_view::npos; };
    if (byte == '\\') {
      const char escaped = rest_.empty() ? '\n' : next();
      if (escaped != '\n') word() += escaped;
    } else if (byte == '\'') {
      word();
      note_unless_closed(text::contains(rest_, "'"));
      while (!rest_.empty() && (byte = next()) != '\'') word() += byte;
    } else if (byte == '"') {
      double_quoted();
    } else if (byte == '#' && !word_) {
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    } else if (among(" \t")) {
      end_word();
    } else if (among("<>")) {
      reading_.partial |= byte == '<' && rest_.starts_with('<');
      if (rest_.starts_with('&')) next();
      end_word();
      reading_.meaning.push_back(std::string("redirects ") + byte);
    } else if (byte == '(' && word_ && !rest_.starts_with(')')) {
      // Within a word it starts no command, and most shells refuse the line.
      word() += byte;
      reading_.meaning.emplace_back("operator (");
    } else if (among(";&|\n()")) {
      end_command();
      reading_.meaning.push_back(std::string("operator ") + byte);
    } else if (!substitution(byte)) {
      if (among("*?[$") || (byte == '~' && !word_))
        reading_.meaning.push_back(std::string("expands ") + byte);
      word() += byte;
    }
  }

  std::string_view& rest_;
  ShellReading& reading_;
  int depth_;
  Words words_;
  std::optional<std::string> word_;
};

void add_script(std::string_view script, ShellReading& reading, int depth) {
  Parser(script, reading, depth + 1).parse(false);
}

void add_command(Words words, ShellReading& reading, int depth) {
  const auto program = std::ranges::find_if_not(words, [](const std::string& word) {
    const bool assigns = text::contains(word, "=") && word.find_first_of("/ -") > word.find('=');
    return assigns || is_one_of(word, " if then else elif do while until ! { ");
  });
  reading.meaning.insert(reading.meaning.end(), words.begin(), program);
  words.erase(words.begin(), program);
  if (words.empty()) return;
  // Behind a program that isn't known to run its arguments, a shell's name may be just a word.
  auto shell = std::ranges::find_if(words, is_shell);
  if (shell != words.begin() && shell != words.end() && !is_wrapper(words[0])) {
    reading.partial |= std::find(shell, words.end(), "-c") != words.end();
    shell = words.end();
  }
  const auto flag = std::find_if(shell, words.end(), [](const std::string& word) {
    return word.starts_with('-') && !word.starts_with("--") && text::contains(word, "c");
  });
  if (words[0] == "eval") {
    std::string script;
    for (std::size_t index = 1; index < words.size(); ++index) script += words[index] + " ";
    reading.partial |= text::contains(script, "$");
    add_script(script, reading, depth);
  } else if (flag != words.end() && flag + 1 != words.end()) {
    if (shell != words.begin()) reading.meaning.insert(reading.meaning.end(), words.begin(), flag);
    const auto script = flag + (flag[1] == "--" && flag + 2 != words.end() ? 2 : 1);
    add_script(*script, reading, depth);
    reading.meaning.insert(reading.meaning.end(), script + 1, words.end());
  } else {
    const auto is_flag = [](const std::string& word) { return word.starts_with('-'); };
    reading.partial |= shell == words.begin() && std::all_of(shell + 1, words.end(), is_flag);
    reading.meaning.insert(reading.meaning.end(), words.begin(), words.end());
    reading.commands.push_back(std::move(words));
  }
}

}  // namespace

ShellReading read_command(const Words& argv) {
  ShellReading reading;
  add_command(argv, reading, 0);
  return reading;
}

}  // namespace husk::audit::confirming
