#include "faults/stand_in.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pool/lender.hpp"
#include "run/sandbox.hpp"
#include "support/sandbox.hpp"

namespace husk::test {

using wire::Type;

Observed observe(const std::function<Result()>& call) {
  Observed seen;
  const auto started = process::Clock::now();
  try {
    seen.result = call();
    seen.ending = to_string(seen.result.outcome);
  } catch (const Error& error) {
    seen.ending = to_string(error.kind());
    seen.message = error.what();
  }
  seen.took = process::Clock::now() - started;
  return seen;
}

std::string frame(Type type, std::string_view payload) {
  std::string bytes;
  wire::append_frame(bytes, type, payload);
  return bytes;
}

std::string fields_frame(Type type, std::string fields) {
  std::ranges::replace(fields, ' ', '\0');
  return frame(type, fields + '\0');
}

std::string exit_frame(int status) {
  return fields_frame(Type::exit,
                      fmt::format("status={} stopped=0 elapsed_us=1 cpu_us=1 peak_kib=1", status));
}

std::vector<std::string> sound_answers() {
  return {fields_frame(Type::facts, "machine=x86_64"), fields_frame(Type::ready, "preloaded="),
          frame(Type::out, "hi") + exit_frame() + fields_frame(Type::file, "name=a size=4") +
              frame(Type::data, "abcd") + fields_frame(Type::done, "unlisted=0")};
}

StandIn::StandIn() : path_("PATH", folder_.path().string() + ":" + variable("PATH")) {
  std::filesystem::create_symlink(in_checkout("tests/faults/stand_in.sh"), folder_.path() / "docker");
  std::filesystem::create_symlink(in_checkout("tests/faults/stand_in.py"), folder_.path() / "run.py");
  for (const char* name : {"containers", "names"}) std::filesystem::create_directory(folder_.path() / name);
}

std::function<Result()> StandIn::prepare(const Plan& plan, Options options) {
  options.image = fmt::format("plan-{}", ++plans_);
  options.collect_files = true;
  folder_.write(options.image + "/then", plan.then);
  folder_.write(options.image + "/engine", plan.engine);
  for (std::size_t i = 0; i < plan.answers.size(); ++i) {
    folder_.write(fmt::format("{}/answer-{}", options.image, i), plan.answers[i]);
  }
  if (!plan.pooled) return [options] { return run::detonate({}, options, {.check_guards = false}); };
  return [options] {
    const ContainerOptions container = options.container();
    pool::Lender lender({engine::driver_for(container), container, {.pooled = true}, {.check_guards = false}},
                        {.size = 1, .expected_jobs = 1});
    return lender.run(std::make_shared<pool::Ticket>(options.job(), options.handles(), container));
  };
}

Observed StandIn::run(const Plan& plan, Options options) {
  return observe(prepare(plan, std::move(options)));
}

std::size_t StandIn::containers() const {
  return static_cast<std::size_t>(
      std::distance(std::filesystem::directory_iterator(folder_.path() / "containers"), {}));
}

}  // namespace husk::test
