#include <filesystem>
#include <map>

#include "support/catch.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"
#include "text/strings.hpp"

namespace husk::test {
namespace {

using Words = std::vector<std::string>;

/// The long flags that --help lists, for the command and each one beneath it, by the words after "husk".
void collect_flags(const Words& command, std::map<Words, Words>& flags) {
  Words args = command;
  args.emplace_back("--help");
  const std::string help = run_cli(args).out;
  bool among_subcommands = false;
  for (const std::string_view line : text::split(help, "\n")) {
    const auto words = text::split(line, " ,");
    if (words.empty()) continue;
    if (!line.starts_with(' ')) {
      among_subcommands = text::lower(line) == "subcommands:";
    } else if (line.find_first_not_of(' ') > 10) {
      continue;  // The rest of a description.
    } else if (among_subcommands) {
      args.back() = words[0];
      collect_flags(args, flags);
    } else if (words[0].starts_with('-')) {
      const std::string_view flag = words[0].starts_with("--") ? words[0] : words.at(1);
      if (flag.starts_with("--")) flags[command].emplace_back(flag);
    }
  }
}

/// Types a line at an interactive shell that has husk's completion, and returns the arguments that husk gets.
std::string typed(const std::string& shell, const std::string& line) {
  const TempFolder home;
  home.write("my script.py", "");
  home.write("results.txt", "");
  home.write("reports/kept", "");
  home.write("functions/_husk", run_cli({"completion", shell}).out);
  const std::string load = shell == "bash"
                               ? "source functions/_husk"
                               : "fpath=(~/functions $fpath); autoload compinit; compinit -u -D; bindkey -e";
  const std::string start = home.write(
      ".zshrc", "cd; " + load + "\nhusk() { printf '<%s>' \"$@\" >got; exit; }\nprintf 'go? '; read -r go\n");
  process::Command command{
      .argv = {"python3", in_checkout("tests/cli/terminal.py"), "go? ", "\nhusk " + line + "\n",
               "/usr/bin/env", shell},
      .env = {"HOME=" + home.path().string(), "ZDOTDIR=" + home.path().string(), "TERM=dumb"}};
  const Words flags = shell == "bash" ? Words{"--rcfile", start} : Words{"--no-globalrcs"};
  command.argv.insert(command.argv.end(), flags.begin(), flags.end());
  const auto finished = process::run(command, {.timeout = 90s});
  INFO(finished.out << finished.err);
  REQUIRE(finished.status == 0);
  return read_file(home.path() / "got");
}

TEST_CASE("a mistyped subcommand brings a suggestion", "[habits]") {
  const auto [args, advice] = GENERATE(table<Words, std::string>({
      {{"rnu", "a.py"}, "'rnu' isn't a command of `husk`: did you mean `husk run`?"},
      {{"Prove"}, "`husk prove`?"},
      {{"images"}, "`husk image`?"},
      {{"compl"}, "`husk completion`?"},
      {{"build"}, "`husk image build`?"},
      {{"image", "biuld"}, "`husk image build`?"},
      {{"image", "list"}, "`husk image ls`?"},
      {{"script.py"}, "`husk run FILE`?"},
      {{"version"}, "`husk --version`?"},
      {{"image", "frobnicate"}, "choose one of build, ls, rm"},
      {{""}, "choose one of run, "},
      {{"\x1b]0;" + std::string(100'000, 'x')}, "'\\x1b]0;xxx"},
      {{"image", "ls", "--all"}, "see `husk image ls --help`"},
      {{"completion", "fish"}, "{bash,zsh}"},
  }));
  const auto finished = run_cli(args);
  CHECK(finished.status == 125);
  CHECK(finished.out.empty());
  CHECK_THAT(finished.err, contains(advice));
}

TEST_CASE("a missing subcommand brings the help on stderr", "[habits]") {
  Words args = GENERATE(Words{}, Words{"image"});
  const auto finished = run_cli(args);
  CHECK(finished.status == 125);
  CHECK(finished.out.empty());
  args.emplace_back("--help");
  CHECK(finished.err == run_cli(args).out);
}

TEST_CASE("husk help is the same as the flag", "[habits]") {
  CHECK(run_cli({"help"}).out == run_cli({"--help"}).out);
  CHECK_THAT(run_cli({"help", "image", "build"}).out, contains("--from-host"));
}

TEST_CASE("the man page and the completions have every flag that the help has", "[habits]") {
  std::map<Words, Words> flags;
  collect_flags({}, flags);
  REQUIRE(flags.at({"image", "build"}).size() > 5);

  const auto page = process::run({{"groff", "-man", "-ww", "-Tascii", "-P-cbou"}},
                                 {.input = process::input_of(run_cli({"man"}).out)});
  CHECK(page.err.empty());
  CHECK_THAT(page.out, contains("husk run -c 'print(6 * 7)' --json") && contains("HUSK_IMAGE"));
  const std::string bash = run_cli({"completion", "bash"}).out;
  const std::string zsh = run_cli({"completion", "zsh"}).out;
  for (const auto& [command, names] : flags) {
    std::string path = "husk";
    for (const std::string& word : command) path += " " + word;
    CAPTURE(path);
    const std::string ask = "COMP_WORDS=(" + path + " --); COMP_CWORD=" + std::to_string(command.size() + 1);
    const std::string offered =
        process::run({{"bash", "-c", bash + ask + "; _husk; echo \"${COMPREPLY[@]}\""}}).out;
    const auto offers = text::split(offered, " \n");
    CHECK_THAT(Words(offers.begin(), offers.end()), Catch::Matchers::UnorderedEquals(names));
    CHECK_THAT(page.out, contains(path));
    for (const std::string& name : names) {
      CHECK_THAT(page.out, contains(name));
      CHECK_THAT(zsh, contains(name + "[") || contains(name + "=["));
    }
  }
}

TEST_CASE("Tab completes commands and flags and their values", "[habits]") {
  const std::string shell = GENERATE("bash", "zsh");
  CAPTURE(shell);
  CHECK(typed(shell, "im\tbu\t--from-h\t--engine pod\t") == "<image><build><--from-host><--engine><podman>");
  CHECK(typed(shell, "ru\t--engine=do\t--env A=b --js\tmy\t") ==
        "<run><--engine=docker><--env><A=b><--json><my script.py>");
  CHECK(typed(shell, "scan --only par\t--fail-on unc\t") ==
        "<scan><--only><parameterized><--fail-on><uncertain>");
  CHECK(typed(shell, "run --fail-on net\t") == "<run><--fail-on><network>");
  CHECK_THAT(typed(shell, "run --image my\t --out re\t"), contains("<run><--image><my><--out><reports"));
}

TEST_CASE("NO_COLOR keeps the colours of a script from a terminal but not from a pipe", "[engine][habits]") {
  const std::string code = R"(print('\x1b[32mgreen\x1b[0m'))";
  const auto on_terminal = [&](const std::string& setting) {
    return process::run(
               {{"python3", in_checkout("tests/cli/terminal.py"), "?", "", HUSK_CLI, "run", "-c", code},
                {setting}})
        .out;
  };
  CHECK(on_terminal("NO_COLOR=1") == "green\r\n");
  CHECK_THAT(on_terminal("NO_COLOR="), contains("\x1b[32mgreen"));
  CHECK(run_cli({"run", "-c", code}, "", {"NO_COLOR=1"}).out == "\x1b[32mgreen\x1b[0m\n");
}

}  // namespace
}  // namespace husk::test
