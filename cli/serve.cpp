#include <fcntl.h>

#include <fmt/format.h>

#include <cstdlib>

#include "commands.hpp"
#include "sandbox_flags.hpp"
#include "serve/secrets.hpp"
#include "serve/server.hpp"
#include "wording.hpp"

namespace husk::cli {
namespace {

constexpr const char* serve_footer =
    R"help(The limits are each job's default, and the most that it may ask for. The routes are at
/openapi.json. SIGTERM and Ctrl-C let the requests under way finish.

Examples:
  husk serve --listen unix:husk.sock
  husk run --server unix:husk.sock script.py
  curl --unix-socket husk.sock http://husk/v1/run -d '{"code": "print(6 * 7)"}'
  husk serve --listen 127.0.0.1:8080 --token-file token --reuse --memory 1200m)help";

struct ServeArguments {
  serve::ServerOptions options;
  std::optional<std::string> listen;
  std::optional<std::string> token_file;
};

/// In a folder that other users can't write to, so that none of them can take the name first.
std::string default_address() {
  // NOLINTBEGIN(concurrency-mt-unsafe): husk sets none
  const char* const runtime = std::getenv("XDG_RUNTIME_DIR");
  const char* const home = std::getenv("HOME");
  // NOLINTEND(concurrency-mt-unsafe)
  if (runtime != nullptr && *runtime == '/') return fmt::format("unix:{}/husk.sock", runtime);
  if (home != nullptr && *home == '/') return fmt::format("unix:{}/.husk.sock", home);
  throw Error(ErrorKind::invalid_input, "neither XDG_RUNTIME_DIR nor HOME is set: give --listen unix:PATH");
}

std::string token_in(const std::string& path) {
  // The path isn't quoted, in case it is the token.
  const process::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file)
    throw Error(ErrorKind::invalid_input, "can't read the file of --token-file: " + process::last_error());
  std::string text;
  while (text.size() < 4096 && process::read_some(file.get(), text)) continue;
  return serve::clean_token(text, "the file of --token-file");
}

void start_server(ServeArguments arguments) {
  serve::ServerOptions& options = arguments.options;
  options.address =
      serve::http::Address::parse(arguments.listen ? *arguments.listen : default_address(), "listen");
  if (arguments.token_file) options.token = token_in(*arguments.token_file);
  options.wording = in_flags;
  serve::check(options);
  build_default_image_if_missing(options.each);
  serve::run(options);
}

}  // namespace

void add_serve(CLI::App& program) {
  const auto arguments = std::make_shared<ServeArguments>();
  serve::ServerOptions& options = arguments->options;
  CLI::App& command = *program.add_subcommand("serve", "Keep containers warm, and run jobs over HTTP");
  command
      .add_option_function<std::string>(
          "--listen", [arguments](const std::string& value) { arguments->listen = value; },
          "unix:PATH, or HOST:PORT with a token [husk.sock in $XDG_RUNTIME_DIR, or ~/.husk.sock]")
      ->type_name("ADDRESS");
  command
      .add_option_function<std::string>(
          "--token-file", [arguments](const std::string& value) { arguments->token_file = value; },
          "Ask each request for the token in this file")
      ->type_name("FILE");
  add_pool_flags(command, options.jobs, options.reuse, options.preload);
  add_env_flag(command, options.each.env);
  add_sandbox_flags(command, options.each);
  add_cpu_time_flag(command, options.each);
  command.add_option("--max-files", options.each.max_files, "How many files may come back [1000]")
      ->type_name("N")
      ->group("Limits");
  for (CLI::Option* flag : {
           command.add_option("--max-queue", options.max_queue, "Jobs that may wait; more get 429 [1024]")
               ->type_name("N"),
           add_size_flag(
               command, "--max-body", [&options](Size size) { options.limits.max_body = size; },
               "A request's body [128m]"),
           command
               .add_option("--max-sessions", options.max_sessions,
                           "Sessions at once, each with a container [16]")
               ->type_name("N"),
           add_duration_flag(command, "--idle-timeout", options.session_idle,
                             "A session ends after so long with no call [30m]"),
           add_duration_flag(command, "--drain-timeout", options.limits.drain,
                             "How long requests may go on after SIGTERM [60]"),
       }) {
    flag->group("Load");
  }
  command.footer(serve_footer);
  command.callback([arguments] { start_server(*arguments); });
}

}  // namespace husk::cli
