#include "support/sandbox.hpp"

#include <array>
#include <thread>

#include "engine/docker/client.hpp"
#include "support/environment.hpp"
#include "text/strings.hpp"

namespace husk::test {

Options here(Options options) {
  if (!options.engine) options.engine = parse_engine(variable("HUSK_ENGINE", "docker"));
  if (options.kubernetes_namespace.empty()) options.kubernetes_namespace = variable("HUSK_NAMESPACE");
  if (options.runtime.empty()) options.runtime = variable("HUSK_RUNTIME");
  if (options.image.empty()) options.image = variable("HUSK_IMAGE", std::string(default_image));
  return options;
}

Result run_code(std::string_view code, const Options& options) {
  return detonate(code, here(options));
}

std::string engine_says(const std::vector<std::string>& args) {
  const auto answer = engine::docker::ask(*here().engine, args, {.timeout = 60s});
  if (!answer.ok()) throw std::runtime_error("the engine refused `" + args.at(0) + "`: " + answer.err);
  return std::string(text::trim(answer.out));
}

process::Finished run_cli(std::vector<std::string> args, std::string input, std::vector<std::string> env) {
  args.insert(args.begin(), HUSK_CLI);
  return process::run(
      {std::move(args), std::move(env)},
      {.timeout = 120s, .input = process::input_of(std::move(input)), .keep = MiB(256).bytes});
}

bool eventually(Seconds patience, const std::function<bool()>& condition) {
  const process::Deadline deadline = process::after(patience);
  while (true) {
    const bool last = process::passed(deadline);
    if (condition()) return true;
    if (last) return false;
    std::this_thread::sleep_for(20ms);
  }
}

std::string read_until(const process::Descriptor& stream, std::string_view text) {
  const process::Deadline deadline = process::after(30s);
  std::string seen;
  while (!text::contains(seen, text) && !process::passed(deadline)) {
    std::array watched{pollfd{stream.get(), POLLIN, 0}};
    process::wait_for(watched, deadline);
    if (watched[0].revents != 0 && !process::read_some(stream.get(), seen)) break;
  }
  return seen;
}

std::string in_checkout(std::string_view relative) {
  return HUSK_ROOT "/" + std::string(relative);
}

}  // namespace husk::test
