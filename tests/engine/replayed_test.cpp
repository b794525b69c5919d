// Engines that can't be run here. Each is played by a wrapper that answers as the real one is reported to.
#include <husk/image.hpp>
#include <husk/prove.hpp>

#include <fmt/format.h>

#include "engine/docker/diagnosis.hpp"
#include "engine/docker/dialect.hpp"
#include "image/scratch.hpp"
#include "run/sandbox.hpp"
#include "support/environment.hpp"
#include "support/errors.hpp"
#include "support/sandbox.hpp"
#include "support/wrapper.hpp"

namespace husk::test {
namespace {

TEST_CASE("replayed: a cause that cannot pass is named with its remedy and is not retried") {
  const auto [said, kind, remedy] = GENERATE(table<std::string, std::string, std::string>({
      {"exec /usr/local/bin/python3: operation not permitted", "guard_missing", "from the snap"},
      {R"(standard_init_linux.go:211: exec user process caused "operation not permitted")", "guard_missing",
       "from the snap"},
      {"Error: conflicting options: dns and the network mode: none", "invalid_input",
       "set --engine to podman"},
      {"docker: opening seccomp profile (builtin) failed: open builtin: no such file or directory.",
       "guard_missing", "Docker 23"},
      {"unknown flag: --cgroupns", "invalid_input", "Docker 20.10"},
      {"Error response from daemon: client version 1.41 is too old. Minimum supported API version is 1.44",
       "invalid_input", "a client that suits the engine"},
      {"setting up network: cannot run with network enabled in root network namespace", "invalid_input",
       "--network=none"},
  }));
  const auto error = engine::docker::diagnose_start({}, said);
  REQUIRE(error);
  CHECK(to_string(error->kind()) == kind);
  CHECK_THAT(error->message(cli::in_flags), contains(remedy) && !contains("try again"));
}

TEST_CASE("replayed: a docker that is Podman by another name is spoken to as Podman") {
  using engine::docker::dialect_of;
  const TempFolder folder;
  const ScopedVariable path("PATH", folder.path());
  const auto is_podman = [] { return &dialect_of(Engine::docker) == &dialect_of(Engine::podman); };
  CHECK(!is_podman());
  std::filesystem::create_symlink(folder.write_program("podman", ""), folder.path() / "docker");
  CHECK(is_podman());
  std::filesystem::remove(folder.path() / "docker");
  folder.write_program(
      "docker", "#!/bin/sh\n[ -e /etc/containers/nodocker ] || \\\necho >&2\nexec /usr/bin/podman \"$@\"\n");
  CHECK(is_podman());
  folder.write_program("docker", "#!/bin/sh\n# not podman\nexec /opt/podman/docker \"$@\"\n");
  CHECK(!is_podman());
}

TEST_CASE("replayed: Docker from the snap is named by a run and a build and a proof", "[engine]") {
  const ClientWrapper snap(
      R"(case $1 in run | start) echo 'exec /usr/bin/python3: operation not permitted' >&2; exit 255 ;; esac)");
  const ScopedVariable path("PATH", snap.path());
  const ScratchImage image;
  CHECK_THAT(refusal(ErrorKind::guard_missing, [] { run_code(""); }), contains("snap"));
  CHECK_THAT(
      refusal(ErrorKind::guard_missing, [&] { build_image({.name = image.name, .base = here().image}); }),
      contains("snap"));
  const auto proof = run_cli({"prove"});
  CHECK(proof.status == 1);
  CHECK_THAT(proof.out, contains("snap"));
}

TEST_CASE("replayed: an emulated image is named as the cause", "[engine]") {
  // An emulator answers PR_SET_SECCOMP as the kernel answers a mode that it doesn't know.
  const auto emulate = [](std::string& source) {
    const std::string call = "prctl(PR_SET_SECCOMP, 2,";
    if (const auto at = source.find(call); at != std::string::npos)
      source.replace(at, call.size(), "prctl(PR_SET_SECCOMP, 9,");
  };
  CHECK_THAT(refusal(ErrorKind::image_unusable, [&] { run::detonate({}, here(), {.edit_guest = emulate}); }),
             contains("emulated") && contains("husk image build"));
}

TEST_CASE("replayed: an engine that is unconfined by default is asked for its filter", "[engine]") {
  const TempFolder folder;
  const auto calls = folder.write("calls", "");
  const std::string offers = GENERATE("name=seccomp,profile=unconfined", "name=cgroupns");
  const ClientWrapper desktop(fmt::format(R"(
      case $1 in
        info) echo '[{}]'; exit ;;
        run | create)
          args=("$1"); asked=unconfined; shift
          for a; do if [ "$a" = seccomp=builtin ]; then asked=builtin; a=no-new-privileges; fi; args+=("$a"); done
          echo "${{args[0]}} $asked" >>'{}'
          [ $asked = builtin ] || args=("${{args[0]}}" --security-opt seccomp=unconfined "${{args[@]:1}}")
          set -- "${{args[@]}}" ;;
      esac)",
                                          offers, calls.string()));
  const ScopedVariable path("PATH", desktop.path());
  const ScratchImage image;
  const auto build = [&] { build_image({.name = image.name, .base = here().image}); };
  if (offers == "name=cgroupns") {
    CHECK_THAT(refusal(ErrorKind::guard_missing, [] { run_code(""); }), contains("'seccomp'"));
    CHECK_THAT(refusal(ErrorKind::guard_missing, build), contains("'seccomp'"));
    CHECK(read_file(calls) == "run unconfined\n");
  } else {
    CHECK(run_code("print(1)").out == "1\n");
    build();
    CHECK(read_file(calls) == "run unconfined\nrun builtin\ncreate builtin\ncreate builtin\n");
  }
  CHECK(desktop.existing().empty());
}

TEST_CASE("replayed: an image that a sleeping Docker Desktop only lists is not built again", "[engine]") {
  const ClientWrapper asleep(R"(
      case "$1 $2" in
        'image inspect') echo '[]'; echo "Error response from daemon: No such image: $4" >&2; exit 1 ;;
        run*) echo 'Error: No such image: husk-python:latest' >&2; exit 125 ;;
        pull* | create* | import* | tag*) echo 'a build has begun' >&2; exit 1 ;;
      esac)");
  const ScopedVariable path("PATH", asleep.path());
  CHECK(image_exists(default_image));
  CHECK(!image_exists("husk-test-absent"));
  CHECK_THAT(run_cli({"run", "-c", ""}).err, !contains("building"));
  CHECK_THAT(refusal(ErrorKind::engine_unavailable, [] { build_image({.pip = {"six"}}); }),
             contains("Resource Saver"));
  CHECK_THAT(refusal(ErrorKind::engine_unavailable, [] { list_images(); }), contains("Resource Saver"));
}

}  // namespace
}  // namespace husk::test
