#include <fcntl.h>
#include <fmt/format.h>

#include "image/index.hpp"
#include "text/strings.hpp"

namespace husk::test {
namespace {

image::Declared declared_by(const ImageOptions& options) {
  image::Builder builder(options);
  return image::read_declared(builder);
}

std::string refusal_of(const ImageOptions& options) {
  return refusal(ErrorKind::invalid_input, [&] { declared_by(options); });
}

std::string hash_of(const Index& index, const std::string& name) {
  return process::run({{"sha256sum", index.folder.path() / (name + "-py3-none-any.whl")}}).out.substr(0, 64);
}

constexpr const char* pyproject = R"(
[project]
name = "My_App"
requires-python = ">=3.7"
dependencies = ["tool >= 1", "sibling[b]"]
[project.optional-dependencies]
Fast = ["speedy; os_name == 'posix'"]
all = ["my-app[fast,all]", "other"]
[dependency-groups]
test = ["pytest", {include-group = "lint"}]
lint = ["ruff", {include-group = "test"}]
[tool.uv.sources]
sibling = {path = "libs/sibling"}
)";

TEST_CASE("includes and constraints are followed beneath the file's folder", "[image]") {
  const Index index;
  const TempFolder folder;
  folder.write("deep/base file.txt", "part\n-c../pins.txt\n");
  folder.write("deep/dev.txt", "--requirement='base file.txt'\nchoosy\n");
  folder.write("pins.txt", "part<2\ntool==1.0\n");
  const auto file = folder.write("r.txt", "--pre\r\n-r deep\\dev.txt\r\n-r deep/base file.txt # again\r\n");
  CHECK(declared_by({.requirements = {file}}).listed == Lines{"part", "choosy"});
  CHECK(download({.requirements = {file}}) == Lines{"choosy-1.0-py3-none-any.whl",
                                                    "native-1.0-cp37-cp37m-manylinux_2_17_s390x.whl",
                                                    "part-1.0-py3-none-any.whl"});
}

TEST_CASE("an include that loops or leaves the folder is refused by line", "[image]") {
  const TempFolder folder;
  const auto outside = folder.write("outside.txt", "secret\n");
  folder.write("app/back.txt", "-r r.txt\n");
  std::filesystem::create_symlink(outside, folder.path() / "app/link.txt");
  std::filesystem::create_directories(folder.path() / "app/sub");
  std::filesystem::create_symlink(outside, folder.path() / "app/sub/setup.cfg");
  const auto refused = [&](const std::string& line) {
    return refusal_of({.requirements = {folder.write("app/r.txt", "a\n" + line)}});
  };
  for (const std::string& line :
       Lines{"-r ../outside.txt", "-c ../absent.txt", "-r link.txt", "-r " + outside.string(), "-e .."})
    CHECK_THAT(refused(line),
               contains("line 2 of") && contains("leads out of the folder") && contains("--project"));
  CHECK_THAT(refused("./sub"), contains("setup.cfg' leads out of the folder"));
  CHECK_THAT(refused("-r back.txt"), contains("back.txt' includes") && contains("a loop"));
  CHECK_THAT(refused("-r absent.txt"), contains("there is no such file"));
  CHECK_THAT(refused("-e ."), contains("has no pyproject.toml") && contains("--project"));
  const auto file = folder.write("app/r.txt", "-r ../outside.txt\n");
  CHECK(declared_by({.requirements = {file}, .project = folder.path()}).listed == Lines{"secret"});
}

TEST_CASE("a named file that is a link out of its folder isn't read", "[image]") {
  const TempFolder folder;
  const auto inner = folder.write("app/deep/prod.txt", "part\n");
  const auto link = folder.path() / "app/requirements.txt";
  std::filesystem::create_symlink(folder.write("token", "secret\n"), link);
  CHECK_THAT(refusal_of({.requirements = {link}}),
             contains("requirements.txt' leads out of the folder") && contains("--project"));
  CHECK(declared_by({.requirements = {link}, .project = folder.path()}).listed == Lines{"secret"});
  std::filesystem::create_symlink(inner, folder.path() / "app/r.txt");
  CHECK(declared_by({.requirements = {folder.path() / "app/r.txt"}}).listed == Lines{"part"});
  const process::Descriptor opened(open(inner.c_str(), O_RDONLY | O_CLOEXEC));
  CHECK(declared_by({.requirements = {fmt::format("/dev/fd/{}", opened.get())}}).listed == Lines{"part"});
}

TEST_CASE("an index that a file names is contacted only where that is allowed", "[image]") {
  const Index index;
  const TempFolder folder;
  const std::string url = variable("PIP_INDEX_URL");
  const ScopedVariable own("PIP_INDEX_URL", "file://" + folder.path().string());
  const auto toml = fmt::format("[project]\ndependencies = ['part']\n[[tool.uv.index]]\nurl = '{}'\n", url);
  for (const auto& file :
       {folder.write("r.txt", "-i " + url + "\npart\n"), folder.write("pyproject.toml", toml)}) {
    const std::string before = index.requests();
    CHECK_THAT(refusal_of({.requirements = {file}}),
               contains("--allow-index") && !contains("index-password"));
    CHECK(index.requests() == before);
    CHECK(download({.requirements = {file}, .allow_index = true}) == Lines{"part-2.0-py3-none-any.whl"});
  }
  const ImageOptions options;
  const auto usual =
      folder.write("r.txt", "--index-url " + image::Builder(options).default_index() + "/\npart\n");
  CHECK(declared_by({.requirements = {usual}}).options.empty());
}

TEST_CASE("a pyproject.toml gives its dependencies, and the extras and groups that are asked for",
          "[image]") {
  const TempFolder folder;
  const auto file = folder.write("pyproject.toml", "\xEF\xBB\xBF" + std::string(pyproject));
  folder.write("libs/sibling/setup.cfg",
               "[options]\ninstall_requires =\n  a # why\n[options.extras_require]\nb = b\n");
  CHECK(declared_by({.requirements = {file}}).loose == Lines{"tool>=1", "a", "b"});
  CHECK(declared_by({.requirements = {file}, .extras = {"ALL"}, .groups = {"test"}}).loose ==
        Lines{"tool>=1", "speedy ; os_name == 'posix'", "other", "pytest", "ruff", "a", "b"});
  const Lines fast{"tool>=1", "speedy ; os_name == 'posix'", "a", "b"};
  CHECK(declared_by({.requirements = {folder.write("r.txt", "-e .[fast]\n")}}).loose == fast);
  CHECK(declared_by({.pip = {folder.path().string() + "[fast]"}}).loose == fast);
  CHECK_THAT(refusal_of({.requirements = {file}, .groups = {"tests"}}),
             contains("--group 'tests'") && contains("lint, test"));
}

TEST_CASE("other back ends' declarations are read, and nothing of a project's is run", "[image]") {
  const auto [name, content, expected] = GENERATE(table<std::string, std::string, Lines>({
      {"pyproject.toml",
       "[project]\ndynamic = ['dependencies']\n[tool.setuptools.dynamic]\ndependencies = {file = "
       "'requirements.in'}",
       {"listed"}},
      {"pyproject.toml",
       "[tool.poetry.dependencies]\npython = '^3.7'\na = '^0.2.3'\nb = {version = '~1.2', python = "
       "'<3.9'}\nc = '*'\n"
       "d = {version = '1', optional = true}\ne = '>= 1, < 3'",
       {"a>=0.2.3,<0.3", "b>=1.2,<1.3 ; (python_version < '3.9')", "c", "e>=1,<3"}},
      {"pyproject.toml", "[project]\nname = 'app'\n[tool.poetry.dependencies]\na = '*'", {"a"}},
      {"pyproject.toml", "[project]\ndependencies = ['b']\n[tool.poetry.dependencies]\na = '*'", {"b"}},
      {"pyproject.toml", "[tool.poetry.group.main.dependencies]\na = '*'", {"a"}},
      {"setup.cfg", "[options]\ninstall-requires =\n  a\n  b", {"a", "b"}},
      {"setup.py", "raise SystemExit\nNEEDS = ['a', 'b>1']\nsetup(install_requires=NEEDS)", {"a", "b>1"}},
      {"setup.py", "setup(install_requires=open('requirements.txt').readlines())", {}},
  }));
  const TempFolder folder;
  folder.write(name, content);
  folder.write("requirements.in", "listed\n");
  CHECK(declared_by({.requirements = {folder.write("requirements.txt", ".\n")}}).loose == expected);
}

TEST_CASE("a setup.py's dependencies are all taken, or none", "[image]") {
  const TempFolder folder;
  folder.write("requirements.txt", "listed\n");
  const auto setup = [&](const std::string& code) { return image::Paths{folder.write("setup.py", code)}; };
  CHECK(declared_by({.requirements = setup("setup(setup_requires=['pbr'], pbr=True)")}).loose ==
        Lines{"listed"});
  const auto split =
      setup(R"(setup(extras_require={'x': ['a'], 'x:os_name=="nt"': ['b; python_version<"4"']}))");
  CHECK(declared_by({.requirements = split, .extras = {"x"}}).loose ==
        Lines{"a", R"(b ; (os_name=="nt") and (python_version<"4"))"});
  CHECK_THAT(refusal_of({.requirements = setup("from about import all\nsetuptools.setup(**all)")}),
             contains("aren't written out"));
  const auto toml = folder.write("pyproject.toml", "[dependency-groups]\ntest = ['pytest']");
  CHECK_THAT(refusal_of({.requirements = {toml}, .groups = {"test"}}), contains("aren't written out"));
  std::filesystem::remove(folder.path() / "setup.py");
  CHECK(declared_by({.requirements = {toml}, .groups = {"test"}}).loose == Lines{"pytest"});
  setup("setup(pbr=True)");
  CHECK_THAT(refusal_of({.requirements = {folder.write("r.txt", ". ; os_name == 'nt'")}}),
             contains("under a marker"));
}

TEST_CASE("uv's overrides are named as not applied", "[image]") {
  const TempFolder folder;
  std::string notices;
  ImageOptions options{
      .requirements = {folder.write("pyproject.toml",
                                    "[project]\nname = 'a'\n[tool.uv]\noverride-dependencies = ['b<2']")}};
  options.on_notice = [&](std::string_view line) { notices += line; };
  declared_by(options);
  CHECK_THAT(notices, contains("override-dependencies aren't applied"));
}

TEST_CASE("a declaration that can't be followed is refused with its cause", "[image]") {
  const auto [name, content, cause] = GENERATE(table<std::string, std::string, std::string>({
      {"pyproject.toml", "[project", "isn't valid TOML"},
      {"pyproject.toml", "[project]\ndependencies = 'a'", "isn't a list of strings"},
      {"pyproject.toml", "[project]\ndependencies = [\"a\\n--pre\"]", "has an option"},
      {"pyproject.toml", "[project]\ndependencies = ['a @ http://127.0.0.1/a.zip']", "has a URL"},
      {"pyproject.toml", "[project]\ndependencies = ['a']\n[tool.uv.sources]\na = {git = 'x'}",
       "takes a from a URL"},
      {"pyproject.toml",
       "[tool.poetry.dependencies]\na = [{git = 'x', python = '>=3.8'}, {version = '1', python = '<3.8'}]",
       "takes a from a URL"},
      {"pyproject.toml", "[tool.poetry.dependencies]\na = {file = 'a-1-py3-none-any.whl'}",
       "a path to a package"},
      {"setup.py", "NEEDS = ['a']\nNEEDS.append('b')\nsetup(install_requires=NEEDS)", "aren't written out"},
      {"script.py", "import a", "has no `# /// script` header"},
      {"script.py", "# /// script\n# dependencies = []\nimport a", "has no closing"},
      {"uv.lock", "version = 2\n[[package]]", "isn't a uv.lock of version 1"},
      {"poetry.lock", "", "export a requirements.txt"},
  }));
  const TempFolder folder;
  CHECK_THAT(refusal_of({.requirements = {folder.write(name, content)}}), contains(name) && contains(cause));
}

TEST_CASE("a script's header gives its dependencies and its Python", "[image]") {
  const Index index;
  const TempFolder folder;
  const auto script = [&](const std::string& python) {
    return folder.write(
        "tool.py", "#!/usr/bin/env -S uv run\r\n# /// script\r\n# requires-python = '" + python +
                       "'\r\n# dependencies = [\r\n#   'part<2',\r\n#\r\n# ]\r\n# ///\r\nimport part\r\n");
  };
  CHECK(download({.requirements = {script(">=3.7")}}) == Lines{"part-1.0-py3-none-any.whl"});
  CHECK_THAT(refusal(ErrorKind::image_unusable, [&] { download({.requirements = {script(">=3.12")}}); }),
             contains("asks for Python >=3.12, and the base has 3.7.1") && contains("--from"));
}

TEST_CASE("a run whose image doesn't satisfy the script's header prints the command that builds one",
          "[image][engine]") {
  const Index index;
  const TempFolder folder;
  const auto shell = [&](const std::string& command) {
    return process::run(
        {.argv = {"sh", "-c", fmt::format("husk() {{ '{}' \"$@\"; }}; {}", HUSK_CLI, command)},
         .folder = folder.path()},
        {.timeout = std::chrono::minutes(2)});
  };
  const ScratchImage image("script-it-s-");
  folder.write("It's " + image.name.substr(12) + ".py",
               "# /// script\n# dependencies = ['Part<2', 'absent; os_name == \"nt\"']\n# ///\nimport part; "
               "part.main()");
  const std::string said = shell("husk run *.py").err;
  REQUIRE_THAT(said, contains("asks for Part<2, which the image husk-python lacks") && !contains("--pip"));
  CHECK(shell(std::string(text::split(said, "`").at(1))).ok());
  const auto again = shell("husk run *.py --image " + image.name);
  CHECK(again.out + again.err == "part 1.0\n");

  const Unmet unmet =
      unmet_by(image.name, "# /// script\n# requires-python = '==3.9.*'\n# dependencies = ['part>1']\n# ///");
  CHECK(unmet.requirements.back() == "part>1");
  CHECK(unmet.base ==
        (find_image(image.name).value().python_version.starts_with("3.9.") ? "" : "python:3.9-slim"));
}

TEST_CASE("a uv.lock gives exactly its packages for the image's Python, by their hashes", "[image]") {
  const Index index;
  const TempFolder folder;
  const auto lock = [&](const std::string& tool_hash) {
    return folder.write("uv.lock", fmt::format(R"(version = 1
[[package]]
name = "app"
source = {{ editable = "." }}
dependencies = [{{ name = "tool", extra = ["more"] }}, {{ name = "cloned", marker = "python_version > '3.8'" }}]
dev-dependencies = {{ dev = [{{ name = "cloned" }}] }}
[[package]]
name = "cloned"
source = {{ git = "{0}" }}
[[package]]
name = "tool"
version = "1.0"
source = {{ registry = "{0}" }}
wheels = [{{ hash = "sha256:{1}" }}]
[package.optional-dependencies]
more = [{{ name = "part", version = "1.0", marker = "python_version > '3.8'" }},
        {{ name = "part", version = "2.0", marker = "python_version <= '3.8'" }}]
[[package]]
name = "part"
version = "1.0"
source = {{ registry = "{0}" }}
[[package]]
name = "part"
version = "2.0"
source = {{ registry = "{0}" }}
wheels = [{{ hash = "sha256:{2}" }}]
)",
                                               "http://" + index.server.address + "/other", tool_hash,
                                               hash_of(index, "part-2.0")));
  };
  const auto file = lock(hash_of(index, "tool-1.0"));
  // The lock overrides tool's own `part<2`.
  CHECK(download({.pip = {"matplotlib"}, .requirements = {file}}) ==
        Lines{"matplotlib-1.0-py3-none-any.whl", "part-2.0-py3-none-any.whl", "tool-1.0-py3-none-any.whl"});
  CHECK_THAT(
      refusal(ErrorKind::invalid_input, [&] { download({.requirements = {file}, .groups = {"dev"}}); }),
      contains("takes cloned from a URL"));
  CHECK_THAT(
      refusal(ErrorKind::image_unusable, [&] { download({.requirements = {lock(std::string(64, '0'))}}); }),
      contains("DO NOT MATCH") && contains("--allow-index"));
  CHECK_THAT(index.requests(), !contains("/other"));
}

TEST_CASE("a pylock.toml gives the packages whose markers hold", "[image]") {
  const Index index;
  const TempFolder folder;
  const auto file =
      folder.write("pylock.toml", fmt::format(R"(lock-version = "1.0"
extras = ["cli"]
packages = [
  {{ name = "app", directory = {{ path = "." }} }},
  {{ name = "absent", version = "1", marker = "python_version > '3.8' or 'dev' in dependency_groups" }},
  {{ name = "part", version = "1.0", wheels = [{{ hashes = {{ sha256 = "{}" }} }}] }},
  {{ name = "tool", version = "1.0", marker = "'cli' in extras", wheels = [{{ hashes = {{ sha256 = "{}" }} }}] }},
])",
                                              hash_of(index, "part-1.0"), hash_of(index, "tool-1.0")));
  CHECK(download({.requirements = {file}}) == Lines{"part-1.0-py3-none-any.whl"});
  CHECK(download({.requirements = {file}, .extras = {"cli"}}).size() == 2);
  const auto other = folder.write("r.txt", "part==2.0 --hash=sha256:" + hash_of(index, "part-2.0"));
  CHECK_THAT(refusal(ErrorKind::image_unusable, [&] { download({.requirements = {file, other}}); }),
             contains("part is pinned to both 1.0 and 2.0"));
}

TEST_CASE("an exported file's hashes hold beside the project that it names", "[image]") {
  const Index index;
  const TempFolder folder;
  folder.write("pyproject.toml", "[project]\ndependencies = ['part']\n");
  const std::string pinned = "-e .\npart==1.0 --hash=sha256:" + hash_of(index, "part-1.0") + "\n";
  CHECK(download({.requirements = {folder.write("r.txt", pinned)}}) == Lines{"part-1.0-py3-none-any.whl"});
  CHECK_THAT(refusal(ErrorKind::image_unusable,
                     [&] { download({.requirements = {folder.write("r.txt", pinned + "tool==1.0")}}); }),
             contains("Hashes are required"));
}

}  // namespace
}  // namespace husk::test
