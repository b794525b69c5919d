// What a user is told when the engine or the image can't serve.
#include <sys/stat.h>
#include <unistd.h>

#include <fmt/format.h>

#include "engine/docker/client.hpp"
#include "engine/driver.hpp"
#include "support/environment.hpp"
#include "support/errors.hpp"
#include "support/sandbox.hpp"
#include "support/wrapper.hpp"

namespace husk::test {
namespace {

/// The image under test, with changes to its configuration.
class ChangedImage {
 public:
  explicit ChangedImage(const std::vector<std::string>& changes) {
    engine_says({"create", "--name", name, here().image, "true"});
    std::vector<std::string> commit{"commit"};
    for (const std::string& change : changes) commit.push_back("--change=" + change);
    commit.insert(commit.end(), {name, name});
    engine_says(commit);
    engine_says({"rm", name});
  }
  ChangedImage(const ChangedImage&) = delete;
  ChangedImage& operator=(const ChangedImage&) = delete;
  ~ChangedImage() {
    engine::docker::ask(*here().engine, {"rmi", name});
  }  // NOLINT(bugprone-exception-escape)

  const std::string name = engine::new_container_name();
};

TEST_CASE("no daemon is engine_unavailable and says how to start one", "[engine]") {
  const TempFolder folder;
  const ScopedVariable host("DOCKER_HOST", "unix://" + (folder.path() / "absent.sock").string());
  CHECK_THAT(refusal(ErrorKind::engine_unavailable, [] { detonate(""); }),
             contains("systemctl start docker"));
}

TEST_CASE("no permission on the socket is engine_unavailable and names the group", "[engine]") {
  const TempFolder folder;
  const auto socket = folder.write("closed.sock", "");
  chmod(socket.c_str(), 0);
  std::vector<std::string> argv{HUSK_CLI, "run", "-c", "", "--json", "--engine=docker"};
  // Root would pass over the socket's mode.
  if (geteuid() == 0) argv.insert(argv.begin(), {"setpriv", "--bounding-set=-dac_override"});
  const auto finished = process::run({argv, {"DOCKER_HOST=unix://" + socket.string()}});
  CHECK(finished.status == 125);
  CHECK_THAT(finished.out, contains("engine_unavailable") && contains("`docker` group"));
}

TEST_CASE("a missing image is not pulled and the error offers the build", "[engine]") {
  const Error error = error_of([] { run_code("", {.image = "husk-test-absent"}); });
  CHECK(to_string(error.kind()) == "image_unusable");
  CHECK(error.subject() == "image");
  CHECK_THAT(error.what(), contains("husk::build_image()") && !contains("--"));
  CHECK_THAT(error.message(cli::in_flags), contains("husk image build") && contains("--from-host"));
}

TEST_CASE("what the engine rejects is invalid_input", "[engine]") {
  CHECK_THAT(refusal(ErrorKind::invalid_input, [] { run_code("", {.cpus = 4000}); }),
             contains("lower --cpus"));
  CHECK_THAT(refusal(ErrorKind::invalid_input, [] { run_code("", {.runtime = "absent"}); }),
             contains("--runtime"));
  CHECK_THAT(refusal(ErrorKind::invalid_input, [] { run_code("", {.image = "Capitals"}); }),
             contains("name isn't valid"));
}

TEST_CASE("an image with no Python or with a VOLUME is refused and leaves nothing", "[engine]") {
  const auto [change, cause] = GENERATE(table<std::string, std::string>(
      {{"ENV PATH=/nowhere", "has no Python"}, {"VOLUME /data", "has a VOLUME"}}));
  const ChangedImage image({change});
  const ClientWrapper wrapper;
  const ScopedVariable path("PATH", wrapper.path());
  CHECK_THAT(refusal(ErrorKind::image_unusable, [&] { run_code("", {.image = image.name}); }),
             contains(cause));
  CHECK(wrapper.existing().empty());
}

TEST_CASE("an image's entry point and user and variables change nothing", "[engine]") {
  const ChangedImage image(
      {R"(ENTRYPOINT ["true"])", "USER root", "WORKDIR /absent", "ENV PYTHONOPTIMIZE=1 SECRET=x"});
  CHECK(run_code("import os; print(__debug__, os.getuid(), 'SECRET' in os.environ)", {.image = image.name})
            .out == "True 65534 False\n");
}

TEST_CASE("the client's warnings stay out of the result", "[engine]") {
  const ClientWrapper noisy("echo 'WARNING: something' >&2");
  const ScopedVariable path("PATH", noisy.path());
  const Result result = run_code("print(1)");
  CHECK(result.succeeded());
  CHECK(result.err.empty());
}

TEST_CASE("the sweep removes old leftovers and spares new ones", "[engine]") {
  const std::string old_one = engine::new_container_name();
  const std::string new_one = engine::new_container_name();
  engine_says({"create", "--name", old_one, "--label=husk.created=1000", here().image, "true"});
  engine_says({"create", "--name", new_one, "--label", engine::docker::owner_label(), here().image, "true"});
  engine::docker::sweep_leftovers(*here().engine);
  const std::string names = engine_says({"ps", "--all", "--format={{.Names}}"});
  engine_says({"rm", "--force", old_one, new_one});
  CHECK_THAT(names, !contains(old_one) && contains(new_one));
}

}  // namespace
}  // namespace husk::test
