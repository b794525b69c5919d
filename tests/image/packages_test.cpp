#include <fmt/format.h>

#include "image/index.hpp"
#include "image/requirements.hpp"
#include "process/path.hpp"

namespace husk::test {
namespace {

namespace fs = std::filesystem;

Lines texts_of(std::string_view content) {
  Lines texts;
  for (const image::Entry& entry : image::parse_requirements(content, "r.txt")) texts.push_back(entry.text);
  return texts;
}

TEST_CASE("names, extras, versions, markers, hashes and comments pass", "[image]") {
  CHECK(texts_of("# pinned\n\n"
                 "pandas\n"
                 "  Flask_Login [ a , b-c ] >= 1.0 , != 1.5.* # why\n"
                 "old (==1!2.0+local)\n"
                 "tomli;python_version<'3.11'\n"
                 "six==1.16 ; os_name == \"posix\" \\\n\t--hash=sha256:AB12 \\\n  --hash sha512:cd\n"
                 "    # via other \\\n"
                 "last") == Lines{"pandas", "Flask_Login[a,b-c]>=1.0,!=1.5.*", "old==1!2.0+local",
                                  "tomli ; python_version<'3.11'",
                                  "six==1.16 ; os_name == \"posix\" --hash=sha256:ab12 --hash=sha512:cd",
                                  "last"});
}

TEST_CASE("a requirements file reads the same however it was saved", "[image]") {
  std::string little = "\xFF\xFE";
  std::string big = "\xFE\xFF";
  for (const char c : std::string("one==1\r\ntwo # \xE9\r\n")) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  for (const std::string& content :
       Lines{"\xEF\xBB\xBFone==1\ntwo", "one\\\r\n==1\r\ntwo\r\n", "one==1\rtwo # \xE9\r", little, big}) {
    CHECK(texts_of(content) == Lines{"one==1", "two"});
  }
}

TEST_CASE("URLs, paths to packages and unknown options are refused by line number, without showing the line",
          "[image]") {
  const auto [line, cause] = GENERATE(table<std::string, std::string>({
      {"http://me:secret@127.0.0.1/a.whl", "a URL"},
      {"a @ file:///secret", "a URL"},
      {"git+ssh://127.0.0.1/secret", "a URL"},
      {"-e git+https://me:secret@127.0.0.1/a.git#egg=a", "a URL"},
      {"-r http://127.0.0.1/secret.txt", "a URL"},
      {"-r ${secret}/a.txt", "a variable"},
      {"-i https://${secret}@127.0.0.1/", "a variable"},
      {"--find-links /secret", "an index that isn't on the web"},
      {"-i https://127.0.0.1/ secret", "an invalid URL"},
      {"./secret/a.whl", "a path"},
      {"secret-1.0.TAR.GZ", "a path"},
      {"secret-1.0-py3-none-any.whl[extra]", "a path"},
      {"secret==1.zip", "a path"},
      {"--use-feature=secret", "an option"},
      {"--pre secret", "an option"},
      {"--no-binary a --global-option secret", "an option"},
      {"a\t--config-settings=secret=1", "an option"},
      {"a --hash=sha256:ab --no-binary=a", "an option"},
      {"a ; os_name == 'x --no-binary a '", "an option"},
      {"a ; os_name == '${secret}'", "an invalid marker"},
      {"a==${secret}", "an invalid version"},
      {"a\f--pre", "no valid package name"},
      {"a secret", "an invalid version"},
      {"a[b", "an unclosed list"},
      {"a --hash=md5:ab", "an invalid hash"},
      {"a --hash", "an invalid hash"},
  }));
  const std::string content = "fine \\\n  >=1\n" + line + "\n";
  CHECK_THAT(refusal(ErrorKind::invalid_input, [&] { image::parse_requirements(content, "r.txt"); }),
             contains("line 3 of 'r.txt' has " + cause) && !contains("secret"));
}

TEST_CASE("a --pip value can't hold a second line", "[image]") {
  CHECK_THAT(refusal(ErrorKind::invalid_input, [] { download({.pip = {"a ; os_name == 'x'\n--pre"}}); }),
             contains("an invalid marker"));
}

TEST_CASE("markers and tags are judged for the image's Python, not the host's", "[image]") {
  const Index index;
  CHECK(download({.pip = {"choosy", "tool ; python_version > '3.8'"}}) ==
        Lines{"choosy-1.0-py3-none-any.whl", "native-1.0-cp37-cp37m-manylinux_2_17_s390x.whl"});
}

TEST_CASE("a URL in a wheel's metadata is never fetched", "[image]") {
  const Index index;
  CHECK_THAT(refusal(ErrorKind::image_unusable, [&] { download({.pip = {"sneaky"}}); }),
             contains("sneaky asks for unbuilt from a URL") && !contains("index-password"));
  CHECK_FALSE(index.package_code_ran());
  CHECK_THAT(index.requests(), contains("sneaky-1.0-py3") && !contains(".tar.gz"));
}

TEST_CASE("a wheel is taken before a newer source archive, whatever pip's settings", "[image]") {
  const Index index;
  const ScopedVariable users_choice("PIP_NO_BINARY", ":all:");
  CHECK(download({.pip = {"choosy"}}).at(0) == "choosy-1.0-py3-none-any.whl");
  CHECK_THAT(index.requests(), !contains(".tar.gz"));
}

TEST_CASE("a misspelt marker is named", "[image]") {
  const Index index;
  CHECK_THAT(refusal(ErrorKind::image_unusable, [] { download({.pip = {"part ; nonsense"}}); }),
             contains("'part ; nonsense' has a version or a marker"));
}

TEST_CASE("a wheel or a source archive that doesn't match its hash is refused", "[image]") {
  const Index index;
  const std::string pin =
      GENERATE(as<std::string>(), "part", "unbuilt") + ("==1.0 --hash=sha256:" + std::string(64, '0'));
  CHECK_THAT(refusal(ErrorKind::image_unusable, [&] { download({.pip = {pin}}); }),
             contains("DO NOT MATCH THE HASHES"));
}

TEST_CASE("packages come from the user's index, and a later image can upgrade them offline",
          "[image][engine]") {
  const Index index;
  const ScratchImage first;
  std::string notices;
  const ImageOptions options{.name = first.name,
                             .pip = {"tool[more]"},
                             .on_notice = [&](std::string_view line) { notices += line; }};
  const Image built = build_image(options).image;
  CHECK(built.source == default_image);
  CHECK(built.packages == std::vector<Package>{{"matplotlib", "1.0"}, {"part", "1.0"}, {"tool", "1.0"}});
  CHECK_THAT(notices, contains("over the network"));
  first.check_usable();
  CHECK(
      first.run({"sh", "-ec",
                 "tool; tool-script; python -c 'import tool_data, part.old'; cat /opt/husk/matplotlib/*"}) ==
      "tool 1.0\nscript\n{\"uid\": 65534, \"routes\": []}");
  CHECK(first.run({"sh", "-c", "grep -rl index-password /usr /etc /opt /tmp; echo $?"}) == "1\n");
  CHECK_THAT(docker({"image", "inspect", first.name}), !contains("index-password"));

  const std::string requests = index.requests();
  CHECK(build_image(options).unchanged);

  const ScratchImage second;
  const fs::path file = index.folder.write("wanted.txt", "part>=2\n");
  index.folder.write(
      "links.html", fmt::format("<a href='http://{}/part-3.0-py3-none-any.whl'>3</a>", index.server.address));
  const ImageOptions offline{
      .name = second.name, .base = first.name, .requirements = {file}, .wheels = index.folder.path()};
  CHECK(build_image(offline).image.packages ==
        std::vector<Package>{{"matplotlib", "1.0"}, {"part", "2.0"}, {"tool", "1.0"}});
  CHECK(second.run({"python", "-c",
                    "import importlib.util as u, part; part.main(); print(u.find_spec('part.old'))"}) ==
        "part 2.0\nNone\n");
  CHECK(build_image(offline).unchanged);
  CHECK(index.requests() == requests);

  index.folder.write("wanted.txt", "part>=3\n");
  const std::string kept = find_image(second.name).value().id;
  CHECK_THAT(refusal(ErrorKind::image_unusable, [&] { build_image(offline); }),
             contains("no wheel or source archive of part>=3"));
  CHECK(find_image(second.name).value().id == kept);
}

TEST_CASE("packages are installed where the first python3 on PATH has no pip", "[image][engine]") {
  const Index index;
  const TempFolder folder;
  const ScratchImage image;
  REQUIRE(process::run({{"python3", "-m", "venv", "--without-pip", folder.path() / "env"}}).ok());
  const fs::path client = process::programs_named("docker").at(0);
  fs::create_symlink(client, folder.path() / "env/bin/docker");
  folder.write_program("broken/python3", "#!/bin/sh\nexit 1\n");
  fs::create_symlink(client, folder.path() / "broken/docker");
  const auto build_with = [&](const std::string& folders) {
    const ScopedVariable path("PATH", folders);
    return build_image({.name = image.name, .pip = {"part"}}).image.packages;
  };
  const std::string broken = folder.path() / "broken";
  CHECK_THAT(refusal(ErrorKind::image_unusable, [&] { build_with(broken); }), contains("uv pip install pip"));
  CHECK(build_with(broken + ":" + (folder.path() / "env/bin").string()).size() == 1);
}

TEST_CASE("a wheel with a path that leads out, or a script named python3, is refused", "[image][engine]") {
  const Index index;
  const ScratchImage image;
  const auto install = [&](const std::string& name) {
    return refusal(ErrorKind::image_unusable,
                   [&] { build_image({.name = image.name, .pip = {name}, .wheels = index.folder.path()}); });
  };
  CHECK_THAT(install("escapee"), contains("leads out of its folder"));
  CHECK_THAT(install("usurper"), contains("would change Python itself"));
  CHECK_FALSE(image_exists(image.name));
}

}  // namespace
}  // namespace husk::test
