#include <fcntl.h>
#include <unistd.h>

#include <husk/version.hpp>

#include <algorithm>
#include <csignal>
#include <iostream>

#include "commands.hpp"
#include "console.hpp"
#include "json/result.hpp"
#include "json/syntax.hpp"
#include "outline.hpp"
#include "suggestion.hpp"
#include "wording.hpp"

namespace husk::cli {
namespace {

using Words = std::vector<std::string>;

constexpr const char* examples = R"(Examples:
  husk image build --from-host      make the default image from this machine's Python
  husk run script.py                run a script with the default limits
  husk run --help                   see the limits, and more examples)";

/// Answers a call that the parser refused.
int refuse(const CLI::App& program, const Words& words, const CLI::ParseError& error) {
  const Outline whole = outline_of(program);
  const Outline* command = &whole;
  auto word = words.begin();
  for (; word != words.end() && command->subcommand(*word) != nullptr; ++word)
    command = command->subcommand(*word);

  if (!command->subcommands.empty() && word == words.end()) {
    print(program.help(), STDERR_FILENO);
    return exit_failed;
  }
  const bool unknown = !command->subcommands.empty() && !word->starts_with('-');
  throw Error(ErrorKind::invalid_input,
              unknown ? no_such_subcommand(*command, *word)
                      : std::string(error.what()) + "; see `" + command->path + " --help`");
}

int dispatch(Words words) {
  CLI::App program("Runs untrusted Python in a hardened container, and says what happened.", "husk");
  program.set_version_flag("--version", "husk " + std::string(version()));
  program.require_subcommand(1);

  if (!words.empty() && words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  Words script_args;
  if (const auto dashes = std::ranges::find(words, "--"); dashes != words.end() && words[0] == "run") {
    script_args.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  int exit_code = 0;
  add_run(program, exit_code, script_args);
  // Declaring the others is half of this process's work, which shows in a run on a server.
  if (words.empty() || (words[0] != "run" && words[0] != "--version")) {
    add_batch(program, exit_code);
    add_image(program, exit_code);
    add_prove(program, exit_code);
    add_scan(program, exit_code);
    add_confirm(program, exit_code);
    add_mcp(program, exit_code);
    add_serve(program);
    add_manuals(program);
  }
  program.footer(examples);

  try {
    program.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    program.exit(request);
  } catch (const CLI::ParseError& error) {
    return refuse(program, words, error);
  }
  flush_stdout();
  return exit_code;
}

int report(const Error& error, const Words& words) {
  const auto own_words_end = std::ranges::find(words, "--");
  if (std::find(words.begin(), own_words_end, "--json") != own_words_end) {
    json::write(std::cout, json::error_object(error));
    std::cout << '\n';
  }
  say(error.what());
  return exit_failed;
}

}  // namespace
}  // namespace husk::cli

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only for want of memory
  // A closed pipe becomes an exception, so that containers are removed on the way out.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // A file past `ulimit -f` is then a failed write, as on a full disk.
  // A closed stdin, stdout or stderr would be taken by the next file that is opened.
  for (int fd = 0; fd < 3; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  const husk::cli::Words words(argv + 1, argv + argc);
  try {
    return husk::cli::dispatch(words);
  } catch (const husk::cli::ClosedPipe&) {
    return 128 + SIGPIPE;
  } catch (const husk::Error& error) {
    return husk::cli::report(error.worded(husk::cli::in_flags), words);
  } catch (const std::exception& error) {
    return husk::cli::report({husk::ErrorKind::sandbox_failed, error.what()}, words);
  }
}
