#include "audit/confirm/probes.hpp"

#include <random>

#include "audit/confirm/shell_text.hpp"
#include "audit/confirm/sql_text.hpp"
#include "audit/paths.hpp"
#include "text/strings.hpp"

namespace husk::audit::confirming {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;
using Calls = std::vector<const Call*>;
using text::contains;

/// How three of the path probes start.
constexpr std::string_view climbs_far = "../../../../../../../../../../../../";
constexpr std::string_view climbs_once = "./../";
constexpr std::string_view climbs_from_within = "{}/../../../../../../../../";

/// Each SQL probe compares the canary with itself, or joins it to a string. Escaping leaves that in a string,
/// and a cast loses it.
Effect sql_effect(const std::string& canary, const Call& call) {
  const std::vector<SqlToken> tokens = sql_tokens(call.text, call.dialect);
  const SqlToken bare{SqlToken::Kind::word, canary};
  for (std::size_t index = 2; index < tokens.size(); ++index) {
    const std::string& between = tokens[index - 1].text;
    if (tokens[index - 2] == bare && tokens[index] == bare && (between == "=" || between == "is"))
      return Effect::injected;
    if (tokens[index] == bare && tokens[index - 1] == SqlToken{SqlToken::Kind::symbol, "||"})
      return Effect::injected;
  }
  if (contains(call.text, canary)) return Effect::neutralised;
  const bool bound =
      std::ranges::any_of(call.bound, [&](const auto& value) { return contains(value.second, canary); });
  return bound ? Effect::bound : Effect::never_flowed;
}

/// Whether the word names a program, or is one for an interpreter that isn't a shell or for a shell
/// elsewhere.
bool is_interpreted(const Words& command, std::size_t word) {
  std::string program = fs::path(command[0]).filename().string();
  program.erase(program.find_last_not_of("0123456789.") + 1);
  const auto is = [&](std::string_view spaced) { return contains(spaced, " " + program + " "); };
  if (is(" ssh watch cmd cmd.exe powershell pwsh sqlite duckdb osascript ")) return true;
  if (is(" sudo doas env nohup nice xargs ")) {
    // These run the first word that is no option, and no option's value.
    std::size_t first = 1;
    while (first < word && (command[first].starts_with('-') || contains(command[first], "=")))
      first += contains(" -u -g ", " " + command[first] + " ") ? 2U : 1U;
    return first == word;
  }
  if (is(" awk gawk sed ")) return word == 1 || command[word - 1] == "-e";
  return is(" python perl ruby node php psql mysql fish csh tcsh ") &&
         contains(" -c -e -r ", " " + command[word - 1] + " ");
}

Effect command_effect(const std::string& canary, const Call& call, const Calls& benign) {
  const ShellReading reading = read_command(call.argv);
  std::size_t before = benign.empty() ? 0 : SIZE_MAX;
  for (const Call* other : benign) before = std::min(before, read_command(other->argv).commands.size());
  Effect effect = Effect::never_flowed;
  for (const Words& command : reading.commands) {
    const bool added = reading.commands.size() > before && command[0].starts_with("husk" + canary);
    // A here-document's lines look like commands.
    if (added && !contains(call.text, "<<")) return Effect::injected;
    for (std::size_t word = 0; word < command.size(); ++word) {
      if (contains(command[word], canary) && (word == 0 || is_interpreted(command, word)))
        effect = Effect::unknown;
    }
  }
  if (effect == Effect::unknown || reading.partial) return Effect::unknown;
  const auto holds_probe = [&](const std::string& word) { return contains(word, canary); };
  if (std::ranges::none_of(call.argv, holds_probe)) return Effect::never_flowed;
  const bool is_argument =
      std::ranges::any_of(reading.commands, [&](const Words& command) { return command == call.argv; });
  return is_argument || !contains(call.text, canary) ? Effect::bound : Effect::neutralised;
}

/// Another probe in the same place.
const Probe* probe_of(const Control& control, const Probe& like, std::string_view form_start) {
  const auto found = std::ranges::find_if(control.probes, [&](const Probe& probe) {
    return probe.slot == like.slot && probe.place == like.place && probe.form.starts_with(form_start);
  });
  return found == control.probes.end() ? nullptr : &*found;
}

bool uses(const Run& run, const std::string& path) {
  return std::ranges::find(run.calls, path, &Call::resolved) != run.calls.end();
}

/// The deepest folder that holds the path for both benign values of the slot.
fs::path folder_of(const Control& control, const Run& twin, const Call& benign) {
  fs::path folder = fs::path(benign.resolved).parent_path();
  for (const Call& other : twin.calls) {
    const bool is_counterpart =
        other.stack == benign.stack && other.api == benign.api &&
        std::ranges::count(other.resolved, '/') == std::ranges::count(benign.resolved, '/');
    if (!is_counterpart || uses(control.run, other.resolved)) continue;
    while (!is_within(other.resolved, folder) && folder.has_relative_path()) folder = folder.parent_path();
  }
  return folder;
}

/// A parameter that starts a path, and is the constructor's or has another input after it.
bool names_the_folder(const Control& control, const std::string& slot, const Call& benign) {
  const auto own = control.choices.find(slot);
  if (!slot.starts_with("parameter:") || own == control.choices.end()) return false;
  const fs::path folder = fs::path(benign.cwd) / own->second.text;
  const std::string rest = fs::path(benign.resolved).lexically_relative(folder).string();
  if (!is_within(benign.resolved, folder)) return false;
  return (slot.starts_with("parameter:self.") && rest != ".") ||
         std::ranges::any_of(control.choices, [&](const auto& other) {
           return other.first != slot && other.second.shape != "option" && !other.second.text.empty() &&
                  contains(rest, other.second.text);
         });
}

/// Whether the code lets the slot climb one folder and refuses to let it climb many, as a check against an
/// outer folder does.
bool is_checked_further_out(const Control& control, const Probe& like, const Call& call) {
  const auto gets_there = [&](const Probe* probe) {
    return std::ranges::any_of(probe->run.calls, [&](const Call& other) {
      return other.stack == call.stack && other.api == call.api;
    });
  };
  const Probe* const far = probe_of(control, like, climbs_far);
  const Probe* const near = probe_of(control, like, climbs_once);
  const Probe* const within = probe_of(control, like, climbs_from_within);
  if (within != nullptr && gets_there(within)) return false;
  return far != nullptr && near != nullptr && far->run.ended() && !gets_there(far) && gets_there(near);
}

Effect path_effect(const std::string& canary, const Control& control, const Probe& probe, const Call& call,
                   const Calls& benign) {
  // A lone ".." that ends the path names a folder, and opens no file.
  const bool climbs =
      ((probe.form.starts_with("..") && probe.form.size() <= 3 && contains("/" + call.text, "/../")) ||
       (probe.form == "/" && call.resolved == probe.text)) &&
      std::ranges::none_of(benign, [&](const Call* other) { return other->resolved == call.resolved; });
  if (!contains(call.resolved, canary) && !climbs) return Effect::never_flowed;
  if (std::ranges::any_of(benign,
                          [&](const Call* other) { return names_the_folder(control, probe.slot, *other); }))
    return Effect::names_the_folder;
  const Probe* const twin = probe_of(control, probe, twin_form);
  const Run none;
  const Run& second = twin != nullptr ? twin->run : none;
  // A library may open files of its own on the same line, and those say nothing of the input's folder.
  Calls own = benign;
  std::erase_if(own, [&](const Call* other) { return uses(second, other->resolved); });
  const auto stays = [&](const Call* other) {
    return is_within(call.resolved, folder_of(control, second, *other));
  };
  if (benign.empty() || std::ranges::any_of(own.empty() ? benign : own, stays)) return Effect::neutralised;
  // A probe that climbs lands in a folder above the control's. One beside it is the code's own choice.
  const fs::path landing = fs::path(call.resolved.substr(0, call.resolved.find(canary))).parent_path();
  const auto is_below = [&](const Call* other) { return is_within(other->resolved, landing); };
  if (!climbs && std::ranges::none_of(benign, is_below)) return Effect::neutralised;
  // No check against a folder lets an absolute path through.
  const bool checked =
      !call.resolved.starts_with("/husk" + canary) && is_checked_further_out(control, probe, call);
  return checked ? Effect::in_wider_folder : Effect::injected;
}

Effect code_effect(const std::string& canary, const Call& call, const Calls& benign) {
  if (std::ranges::find(call.parts, "husk" + canary + "()") != call.parts.end())
    return call.restricted ? Effect::unknown : Effect::injected;
  if (!contains(call.text, canary)) return Effect::never_flowed;
  // Where even the control doesn't parse, nothing shows what a probe was read as.
  const bool is_readable = !call.parts.empty() || std::ranges::any_of(benign, [](const Call* other) {
    return !other->parts.empty();
  });
  return is_readable ? Effect::neutralised : Effect::unknown;
}

/// A probe names a module or a class that doesn't exist, and a loader that looks for it says so.
Effect load_effect(const std::string& canary, const Call& call) {
  if (!contains(call.text, canary)) return Effect::never_flowed;
  const std::string failure = call.failure.value_or("");
  const bool looked = failure.starts_with("ModuleNotFoundError") || failure.starts_with("AttributeError") ||
                      contains(failure, "cannot find");
  if (looked && contains(failure, "husk" + canary)) return Effect::injected;
  // marshal names nothing, and builds code from any data that starts with its letter for that.
  if (call.api.starts_with("marshal") && call.text.starts_with("chusk" + canary)) return Effect::injected;
  return call.restricted ? Effect::neutralised : Effect::unknown;
}

/// What is left of a call without its values.
Words skeleton(Weakness weakness, const Call& call) {
  if (weakness == Weakness::code_injection) return call.parts;
  Words kept;
  if (weakness == Weakness::sql_injection) {
    // The last word is swallowed by a quote that never ends. A list of numbers may have any length.
    for (const SqlToken& token : sql_tokens(call.text + "\nend", call.dialect)) {
      const bool is_symbol = token.kind == SqlToken::Kind::symbol;
      if (is_symbol ? token.text != ","
                    : token.kind != SqlToken::Kind::word || !text::to_integer<long>(token.text))
        kept.push_back(is_symbol ? token.text : std::to_string(static_cast<int>(token.kind)));
    }
    return kept;
  }
  const ShellReading reading = read_command(call.argv);
  for (const Words& command : reading.commands) kept.push_back(std::to_string(command.size()));
  std::ranges::copy_if(reading.meaning, std::back_inserter(kept), [](const std::string& part) {
    return part != "operator \n" &&
           (part.starts_with("operator ") || part.starts_with("redirects ") || part == "expands $");
  });
  return kept;
}

Words sql_meaning(const Call& call) {
  Words meaning;
  for (const SqlToken& token : sql_tokens(call.text, call.dialect)) {
    using Kind = SqlToken::Kind;
    const auto bound = token.kind == Kind::placeholder ? call.bound.find(token.text) : call.bound.end();
    const bool is_number = token.kind == Kind::word && text::to_integer<long>(token.text);
    const bool is_value =
        token.kind == Kind::string || token.kind == Kind::name || is_number || bound != call.bound.end();
    const std::string& value = bound != call.bound.end() ? bound->second : token.text;
    if (is_value && meaning.size() > 1 && meaning.back() == "||" &&
        meaning[meaning.size() - 2].starts_with('\'')) {
      meaning.pop_back();
      meaning.back() += value;
    } else {
      meaning.push_back((is_value ? "'" : token.kind == Kind::placeholder ? "?" : "") + value);
    }
  }
  if (!meaning.empty() && meaning.back() == ";") meaning.pop_back();
  return meaning;
}

}  // namespace

std::string fresh_canary() {
  std::random_device source;
  return std::to_string(std::uniform_int_distribution(20'000'000, 99'999'999)(source));
}

Words probes_for(Weakness weakness, const std::string& canary) {
  Words probes;
  if (weakness == Weakness::sql_injection) {
    probes = {"{}' AND @=@ AND ''='",
              "{} AND @ IS @",
              "{}\" AND @=@ AND \"\"=\"",
              "'||@||'",
              "{}+(@=@)",
              "{}\"\\' AND @=@ -- ",
              "{}`,@=@,`{}",
              "{}],@=@,[{}"};
  } else if (weakness == Weakness::command_injection) {
    probes = {"{};husk@ ",     "{}$(husk@)", "`husk@`",   "{}';husk@ '",
              "{}\";husk@ \"", "{}|husk@ ",  "{}&husk@ ", "{}\nhusk@ "};
  } else if (weakness == Weakness::code_injection) {
    probes = {"husk@()",
              "{}'+husk@()+'",
              "{}\"+husk@()+\"",
              "{{husk@()}}",
              "{{husk@}}",
              "{}+husk@()",
              "{};husk@()",
              "{}\nhusk@()#",
              "{}\\'+husk@())#",
              "{}'''+husk@()+'''",
              "{}\"\"\"+husk@()+\"\"\"",
              "${husk@()}",
              "{%if husk@%}{%endif%}"};
  } else if (weakness == Weakness::deserialization) {
    probes = {"chusk@\nhusk\n.", "!!python/object/new:builtins.husk@ []",
              "!!python/object/apply:builtins.husk@ []", "cbuiltins\nhusk@\n.", "cos\nhusk@\n."};
  } else {
    probes = {std::string(twin_form),
              std::string(climbs_far) + "@{}",
              std::string(climbs_once) + "@{}",
              "/husk@/{}",
              std::string(climbs_from_within) + "@{}",
              "....//@{}",
              "%2e%2e%2f@{}",
              "../{folder}@/{}",
              ".."};
  }
  for (std::string& probe : probes) {
    for (std::size_t at = 0; (at = probe.find('@')) != std::string::npos;) probe.replace(at, 1, canary);
  }
  return probes;
}

std::vector<Mark> marks_for(Weakness weakness) {
  // A guard may mend only the first few, or cut the escaped text. Of each pair, one leaves a quote alone.
  static const std::string quotes(1025, '\'');
  static const std::string later_quotes = "x" + quotes.substr(1);
  static const std::string semicolons(1025, ';');
  std::vector<Mark> marks;
  const auto add = [&](std::string_view where, std::initializer_list<std::string_view> texts) {
    for (const std::string_view piece : texts) marks.push_back({where, piece});
  };
  if (weakness == Weakness::sql_injection) {
    add("inside",
        {"'", "\"", "`", "]", "(", " x", "-", "|", ";", "'-'", "\"-\"", "*/", "\nx", quotes, later_quotes});
    add("end", {"\\"});
  } else if (weakness == Weakness::command_injection) {
    add("start", {"-"});
    add("inside", {";", "|", "&", "$", "`", "\n", ">", "<", "'", "\"", " ", "' '", "\" \"", semicolons});
    add("end", {"\\", "\n"});
  } else if (weakness == Weakness::path_traversal) {
    add("start", {"../", "..\\", "/"});
  } else if (weakness == Weakness::code_injection) {
    add("inside", {"'", "\"", "(", ".", "\n", "\rx", "{{", "{%", "${", quotes, later_quotes});
    // These become a tag once a filter has taken another out of them.
    add("inside", {"{}}{", "{%}{", "{{%%"});
    add("end", {"\\"});
  } else {
    add("inside", {"q"});
  }
  return marks;
}

bool is_syntax(Weakness weakness, const Control& control, const Probe& mark, const Call& call,
               const Calls& benign) {
  if (weakness == Weakness::path_traversal)
    return path_effect(std::string(1, '\0'), control, mark, call, benign) > Effect::bound;
  const auto count = [&](const Call& in) {
    return std::ranges::count(in.text, mark.form.empty() ? ' ' : mark.form.back());
  };
  return std::ranges::all_of(benign, [&](const Call* other) {
    // All data is syntax to a loader that can build anything.
    if (weakness == Weakness::deserialization) return !call.restricted && call.text != other->text;
    return count(call) > count(*other) && skeleton(weakness, call) != skeleton(weakness, *other);
  });
}

std::optional<std::string> takes_as_option(const Probe& mark, const Call& call, const Calls& benign) {
  if (mark.form != "-") return std::nullopt;
  const auto options = [](const Words& command) {
    return std::count_if(command.begin(), std::ranges::find(command, "--"),
                         [](const std::string& word) { return word.starts_with('-'); });
  };
  std::vector<Words> commands = read_command(call.argv).commands;
  // `sh -c SCRIPT` hands its further arguments to the script's commands.
  if (std::ranges::find(call.argv, mark.text) != call.argv.end()) {
    const auto is_argument = [](const std::string& word) { return word.size() == 2 && word[0] == '$'; };
    for (Words& command : commands)
      std::replace_if(command.begin() + 1, command.end(), is_argument, mark.text);
  }
  for (std::size_t index = 0; index < commands.size(); ++index) {
    std::string program = fs::path(commands[index][0]).filename().string();
    const auto has_fewer = [&](const Call* other) {
      const std::vector<Words> before = read_command(other->argv).commands;
      return index >= before.size() || options(before[index]) < options(commands[index]);
    };
    // Their options change only what they print.
    if (!contains(" echo printf true false ", " " + program + " ") && std::ranges::all_of(benign, has_fewer))
      return program;
  }
  return std::nullopt;
}

Effect effect_on(Weakness weakness, const std::string& canary, const Control& control, const Probe& probe,
                 const Call& call, const Calls& benign) {
  if (weakness == Weakness::sql_injection) return sql_effect(canary, call);
  if (weakness == Weakness::command_injection) return command_effect(canary, call, benign);
  if (weakness == Weakness::code_injection) return code_effect(canary, call, benign);
  if (weakness == Weakness::deserialization) return load_effect(canary, call);
  return path_effect(canary, control, probe, call, benign);
}

Words meaning_of(Weakness weakness, const Call& call) {
  if (weakness == Weakness::sql_injection) return sql_meaning(call);
  if (weakness == Weakness::command_injection) return read_command(call.argv).meaning;
  if (weakness != Weakness::path_traversal) return {call.text};
  // open(), os.open() and pathlib do the same.
  return {call.api.substr(call.api.find('.') + 1), call.resolved};
}

}  // namespace husk::audit::confirming
