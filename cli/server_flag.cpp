#include "server_flag.hpp"

#include <cstdlib>

#include "serve/client.hpp"
#include "serve/secrets.hpp"
#include "wording.hpp"

namespace husk::cli {

void ServerFlag::add_to(CLI::App& command) {
  command_ = &command;
  command
      .add_option(
          "--server", address_,
          "Run in a warm container of `husk serve`, at unix:PATH or http://HOST:PORT, with HUSK_TOKEN")
      ->envname("HUSK_SERVER")
      ->type_name("ADDRESS");
}

Result ServerFlag::run(const Job& script, Options& options) const {
  serve::Remote remote{serve::http::Address::parse(address_, "server")};
  const char* const token = std::getenv("HUSK_TOKEN");  // NOLINT(concurrency-mt-unsafe): husk sets none
  if (token != nullptr && *token != '\0') remote.token = serve::clean_token(token, "HUSK_TOKEN");
  for (const char* option : {"timeout", "max_output", "max_files"}) {
    if (command_->count(in_flags(option)) > 0) remote.chosen.insert(option);
  }
  return serve::run_on(remote, script, options);
}

}  // namespace husk::cli
