#include <unistd.h>

#include <fmt/format.h>

#include "commands.hpp"
#include "console.hpp"
#include "interrupt.hpp"
#include "mcp/server.hpp"
#include "sandbox_flags.hpp"
#include "text/printable.hpp"
#include "wording.hpp"

namespace husk::cli {
namespace {

constexpr const char* mcp_footer =
    R"help(An MCP client starts this command, and speaks to it on stdin and stdout. The tool is
run_python. These flags fix its image and limits, and no call can change them.

In a client's configuration:
  {"mcpServers": {"husk": {"command": "husk", "args": ["mcp", "--timeout", "30"]}}})help";

/// Empty for an image that husk didn't build, in a cluster, and while the engine is down.
std::optional<Image> look_up_image(const Options& options) {
  const Engine engine = options.container().engine;
  const std::string name = options.container().image;
  if (engine == Engine::kubernetes) return std::nullopt;
  try {
    if (auto image = find_image(name, engine)) return image;
    if (build_default_image_if_missing(options)) return find_image(name, engine);
    if (image_exists(name, engine)) return std::nullopt;
  } catch (const Error& error) {
    // A desktop's client often starts before its engine, and doesn't start a server twice.
    if (error.kind() != ErrorKind::engine_unavailable) throw;
    say(fmt::format("{}; calls fail until that is mended", error.message(in_flags)));
    return std::nullopt;
  }
  throw Error(ErrorKind::image_unusable,
              fmt::format("there is no image {}: see `husk image ls`, or make it with `husk image build`",
                          text::quote(name)));
}

int serve(mcp::ServerOptions options) {
  mcp::check(options);
  options.each.cancel = cancel_on_interrupt();
  options.image = look_up_image(options.each);
  if (isatty(STDIN_FILENO) != 0)
    say("waiting for an MCP client on stdin: see `husk mcp --help`; Ctrl-D ends");
  if (!mcp::serve(STDIN_FILENO, STDOUT_FILENO, options)) throw ClosedPipe();
  return interrupted_exit_code();
}

}  // namespace

void add_mcp(CLI::App& program, int& exit_code) {
  const auto options = std::make_shared<mcp::ServerOptions>();
  CLI::App& command = *program.add_subcommand("mcp", "Give an AI agent a Python tool, as an MCP server");
  command.add_option("--jobs", options->jobs, "How many calls run at once [2]")->type_name("N");
  command.add_option("--preload", options->preload, "Import a module ahead of each call")
      ->allow_extra_args(false)
      ->type_name("MODULE");
  add_size_flag(
      command, "--max-text", [options](Size size) { options->max_text = size; },
      "What the model gets of each output stream [8k]");
  options->each.watch_files = false;
  command.add_flag_callback(
      "--watch-files", [options] { options->each.watch_files = true; },
      "Have the kernel report calls on files too, which slows them");
  add_env_flag(command, options->each.env);
  add_sandbox_flags(command, options->each);
  add_file_flags(command, options->each);
  for (CLI::Option* flag : {
           command.add_option("--max-sessions", options->max_sessions, "How many may be open at once [8]")
               ->check(CLI::Range(0, 1024))
               ->type_name("N"),
           add_duration_flag(command, "--idle-timeout", options->idle_timeout,
                             "A session expires after so long with no call [30m]"),
           add_duration_flag(command, "--lifetime", options->lifetime, "And so long after its start [8h]"),
       }) {
    flag->group("Sessions");
  }
  command.footer(mcp_footer);
  command.callback([options, &exit_code] { exit_code = serve(*options); });
}

}  // namespace husk::cli
