#include <husk/image.hpp>

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <future>

#include "engine/driver.hpp"
#include "image/scratch.hpp"
#include "prove/claims.hpp"
#include "support/environment.hpp"
#include "support/errors.hpp"
#include "support/sandbox.hpp"

namespace husk::test {
namespace {

namespace fs = std::filesystem;

std::string output_of(const std::vector<std::string>& argv) {
  const auto finished = process::run({.argv = argv}, {.timeout = std::chrono::minutes(2)});
  INFO(finished.err);
  REQUIRE(finished.ok());
  return finished.out;
}

/// Writes files like those of python:3.13-slim, and returns the arguments that import them but for a name.
std::vector<std::string> imitate_slim(const TempFolder& folder) {
  const ScratchImage host;
  build_image({.name = host.name, .from_host = true});
  const std::string container = engine::new_container_name();
  docker({"create", "--name", container, "--label", engine::docker::owner_label(), host.name, "true"});
  docker({"export", "--output", folder.path() / "host.tar", container});
  docker({"rm", container});
  output_of(
      {"python3", HUSK_ROOT "/tests/image/slim.py", folder.path() / "host.tar", folder.path() / "slim.tar"});
  return {"import", "--change=ENV PATH=/usr/local/bin:/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin",
          folder.path() / "slim.tar"};
}

TEST_CASE("an image of the system's Python is usable, built once, listed and removed", "[image][engine]") {
  const ScratchImage image;
  const std::vector<std::string> build{HUSK_CLI,      "image",    "build",           image.name,
                                       "--from-host", "--python", "/usr/bin/python3"};
  const mode_t old_mask = umask(077);
  const std::string first = output_of(build);
  umask(old_mask);
  CHECK_THAT(first, contains(image.name + " is built: Python 3."));
  image.check_usable();

  const Image built = find_image(image.name).value();
  CHECK(built.source == "host");
  CHECK(built.packages.empty());
  CHECK("Python " + built.python_version + "\n" == output_of({"/usr/bin/python3", "--version"}));
  CHECK_THAT(output_of(build), contains("is up to date"));
  CHECK(find_image(image.name).value().id == built.id);

  CHECK_THAT(output_of({HUSK_CLI, "image", "ls"}), contains("\n" + image.name + " "));
  output_of({HUSK_CLI, "image", "rm", image.name});
  CHECK_FALSE(image_exists(image.name));
  CHECK_THAT(refusal(ErrorKind::image_unusable, [&] { remove_image(image.name); }),
             contains("there is no image"));
}

TEST_CASE("an image of a virtual environment's Python holds none of the user's files or paths",
          "[image][engine]") {
  const TempFolder folder;
  const fs::path python = folder.path() / "my env/bin/python";
  output_of({"python3", "-m", "venv", "--without-pip", folder.path() / "my env"});
  output_of({python, "-c",
             "import site; open(site.getsitepackages()[0] + '/mine.py', 'w').write('private-words')"});
  const ScratchImage image;
  CHECK(build_image({.name = image.name, .from_host = true, .python = python}).image.packages.empty());
  image.check_usable();

  std::string prefix = output_of({python, "-c", "import sys; print(sys.base_prefix, end='')"});
  if (prefix == "/usr" || prefix == "/usr/local") prefix = folder.path();
  CHECK(image.run({"sh", "-c", R"(grep -rlF -e private-words -e "$1" -e "$2" /usr /etc /opt; echo $?)", "sh",
                   prefix, folder.path()}) == "1\n");
  CHECK(image.run({"find", "/usr", "-name", "*-packages"}).empty());
}

TEST_CASE("a registry's image is pulled and prepared, and none of its or the client's settings survive",
          "[image][engine]") {
  const TempFolder folder;
  const LoopbackServer registry(
      {.argv = {
           "docker-registry", "serve",
           folder.write("registry.yml",
                        fmt::format("version: 0.1\nlog: {{accesslog: {{disabled: true}}}}\nhttp: {{addr: "
                                    "'127.0.0.1:0'}}\nstorage: {{filesystem: {{rootdirectory: '{}'}}}}\n",
                                    folder.path().string()))}});
  const ScratchImage base(registry.address + "/");
  const ScratchImage image;

  const std::string failure =
      refusal(ErrorKind::image_unusable, [&] { build_image({.name = image.name, .base = base.name}); });
  CHECK_THAT(failure, contains("can't pull " + base.name) && contains("--from-host"));

  std::vector<std::string> import = imitate_slim(folder);
  import.push_back(base.name);

  // As it is, under Podman, which leaves the image's own name servers in place.
  const auto podman = [](const std::vector<std::string>& args) {
    return engine::docker::ask(Engine::podman, args, {.timeout = 120s}).ok();
  };
  REQUIRE(podman(import));
  const Options as_it_is{.image = base.name, .engine = Engine::podman};
  CHECK(detonate("import sys; print(sys.executable, len(open('/etc/resolv.conf').readlines()))", as_it_is)
            .out == "/usr/local/bin/python3 2\n");
  const proof::Verdict secrets = proof::definition("secrets").try_on({as_it_is, detonate});
  CHECK(podman({"rmi", base.name}));
  INFO(secrets.evidence);
  CHECK(secrets.held);

  for (const std::string change :
       {"VOLUME /data", R"(ENTRYPOINT ["true"])", "HEALTHCHECK CMD true", "USER 1234", "ENV PYTHONOPTIMIZE=1",
        R"(ENV LD_LIBRARY_PATH="/a b/\$LIB")"})
    import.insert(import.begin() + 1, "--change=" + change);
  docker(import);
  docker({"push", base.name});
  docker({"rmi", base.name});

  folder.write("client/config.json",
               fmt::format(R"({{"proxies": {{"default": {{"httpProxy": "http://me:proxy-password@{}"}}}}}})",
                           registry.address));
  std::string notices;
  {
    const ScopedVariable config("DOCKER_CONFIG", folder.path() / "client");
    const auto note = [&](std::string_view line) { notices += line; };
    CHECK(build_image({.name = image.name, .base = base.name, .on_notice = note}).image.source == base.name);
  }
  CHECK_THAT(notices, contains("pulling " + base.name));
  image.check_usable();
  const std::string settings = docker({"image", "inspect", image.name});
  CHECK_THAT(settings, contains("LD_LIBRARY_PATH=/a b/$LIB"));
  for (const char* const unwanted :
       {"/data", "\"true\"", "Healthcheck", "\"1234\"", "PYTHONOPTIMIZE", "proxy-password", "husk.created"}) {
    CHECK_THAT(settings, !contains(unwanted));
  }
}

TEST_CASE("two builds of one name both succeed, and leave a whole image", "[image][engine]") {
  const ScratchImage image;
  const ImageOptions options{.name = image.name, .base = std::string(default_image)};
  auto other = std::async(std::launch::async, [&] { return build_image(options); });
  const std::string mine = build_image(options).image.id;
  const std::string theirs = other.get().image.id;
  const std::string named = find_image(image.name).value().id;
  CHECK((named == mine || named == theirs));
  image.check_usable();
  if (mine != theirs) engine::docker::ask(Engine::docker, {"rmi", named == mine ? theirs : mine});
}

TEST_CASE("a build that must not replace keeps an image that has the name or gets it meanwhile",
          "[image][engine]") {
  const ScratchImage image;
  const std::string theirs = find_image(default_image).value().id;
  ImageOptions options{.name = image.name, .base = std::string(default_image), .replace = false};
  options.on_progress = [&](std::string_view) { docker({"tag", theirs, image.name}); };
  CHECK(build_image(options).image.id == theirs);
  CHECK(build_image(options).unchanged);
  CHECK(find_image(image.name).value().id == theirs);
}

TEST_CASE("a failed or cancelled build leaves no image, container or file", "[image][engine]") {
  const ScratchImage base;
  const ScratchImage image;
  const TempFolder temp;
  const ScopedVariable variable("TMPDIR", temp.path());
  ImageOptions options{.name = image.name, .base = base.name};
  SECTION("a base with no Python") {
    derive(base.name, "true", {"ENV PATH=/nowhere"});
    CHECK_THAT(refusal(ErrorKind::image_unusable, [&] { build_image(options); }),
               contains("`python3` on its PATH"));
  }
  SECTION("cancelled while its container runs") {
    derive(base.name, "true");
    options.on_progress = [&](std::string_view) { options.cancel.cancel(); };
    CHECK_THAT(refusal(ErrorKind::sandbox_failed, [&] { build_image(options); }), contains("was cancelled"));
  }
  SECTION("cancelled while it is saved") {
    derive(base.name, "true");
    options.on_progress = [&](std::string_view line) {
      if (line.starts_with("saving") && !line.starts_with("saving the image: 0%")) options.cancel.cancel();
    };
    CHECK_THAT(refusal(ErrorKind::sandbox_failed, [&] { build_image(options); }), contains("was cancelled"));
  }
  CHECK_FALSE(image_exists(image.name));
  CHECK(docker({"ps", "--all", "--quiet", "--filter=ancestor=" + base.name}).empty());
  CHECK(fs::is_empty(temp.path()));
}

TEST_CASE("an image that husk didn't build is neither listed nor removed", "[image][engine]") {
  const TempFolder folder;
  const ScratchImage image;
  docker({"import", folder.write("empty.tar", std::string(1024, '\0')), image.name});
  CHECK_FALSE(find_image(image.name));
  CHECK(std::ranges::count(list_images(), image.name, &Image::name) == 0);
  CHECK_THAT(refusal(ErrorKind::invalid_input, [&] { remove_image(image.name); }),
             contains("husk didn't build"));
  CHECK(image_exists(image.name));
}

TEST_CASE("a build names what is wrong with its name or its Python", "[image][engine]") {
  const TempFolder folder;
  const ScratchImage image;
  const auto from = [&](const fs::path& python) {
    return [&image, python] { build_image({.name = image.name, .from_host = true, .python = python}); };
  };
  CHECK_THAT(refusal(ErrorKind::invalid_input, from(folder.path() / "absent")), contains("No such file"));
  CHECK_THAT(refusal(ErrorKind::image_unusable, from("true")), contains("CPython 3.9 or newer"));
  CHECK_THAT(refusal(ErrorKind::image_unusable, from("false")), contains("CPython 3.9 or newer"));
  CHECK_THAT(refusal(ErrorKind::invalid_input, [] { build_image({.name = "Capitals", .from_host = true}); }),
             contains("lowercase"));
}

TEST_CASE("options that contradict each other are refused before the engine is asked", "[image]") {
  const ScopedVariable no_engine("PATH", "");
  const auto refused = [](const ImageOptions& options) {
    return refusal(ErrorKind::invalid_input, [&] { build_image(options); });
  };
  CHECK_THAT(refused({.name = "--help"}), contains("isn't an image name"));
  CHECK_THAT(refused({.base = "-v"}), contains("isn't an image name"));
  CHECK_THAT(refused({.base = "a", .from_host = true}), contains("one source"));
  CHECK_THAT(refused({.python = "python3"}), contains("add --from-host"));
  CHECK_THAT(refused({.wheels = "."}), contains("--pip or -r"));
  CHECK_THAT(refused({.pip = {"a"}, .wheels = HUSK_ROOT "/absent"}), contains("folder of wheels"));
  CHECK_THAT(refused({.requirements = {HUSK_ROOT "/absent"}}), contains("No such file"));
  CHECK_THAT(refused({.requirements = {HUSK_ROOT "/docs"}}), contains("has no pyproject.toml"));
  CHECK_THAT(refused({.build_timeout = 0s}), contains("--build-timeout has to be above 0"));
  CHECK_THAT(refused({.fonts = {HUSK_ROOT "/absent.ttf"}}), contains("No such file"));
  CHECK_THAT(refused({.fonts = {HUSK_ROOT "/docs"}}), contains("found no TrueType or OpenType font"));
  CHECK_THAT(refused({.requirements = {"/dev/zero"}}), contains("over the limit of 8 MiB"));
}

}  // namespace
}  // namespace husk::test
