#include "support/wrapper.hpp"

#include <fmt/format.h>

#include "engine/docker/client.hpp"
#include "engine/driver.hpp"
#include "support/environment.hpp"
#include "support/sandbox.hpp"
#include "text/strings.hpp"

namespace husk::test {

ClientWrapper::ClientWrapper(const std::string& bash)
    : label_("husk.test=" + engine::new_container_name()),
      path_(folder_.path().string() + ":" + variable("PATH")) {
  const std::string client(to_string(*here().engine));
  real_ = text::trim(process::run({{"sh", "-c", "command -v " + client}}).out);
  folder_.write_program(client,
                        fmt::format("#!/bin/bash\nreal='{}'\n"
                                    "if [ \"$1\" = run ]; then shift; set -- run --label {} \"$@\"; fi\n"
                                    "{}\nexec \"$real\" \"$@\"\n",
                                    real_, label_, bash));
}

ClientWrapper::~ClientWrapper() {
  try {
    for (const std::string& name : existing()) process::run({{real_, "rm", "--force", "--volumes", name}});
  } catch (const std::exception& error) {
    fmt::print(stderr, "can't remove the containers labelled {}: {}\n", label_, error.what());
  }
}

std::vector<std::string> ClientWrapper::list(std::vector<std::string> flags) const {
  flags.insert(flags.begin(), {real_, "ps", "--format={{.Names}}", "--filter=label=" + label_});
  const auto listing = process::run({flags});
  if (!listing.ok()) throw std::runtime_error("can't list containers: " + listing.err);
  // By name, since Docker 20.10 may go on listing a container that it removed while it was starting up. That
  // entry has an id but no name, and nothing is behind it.
  const auto names = text::split(listing.out, "\n");
  return {names.begin(), names.end()};
}

}  // namespace husk::test
