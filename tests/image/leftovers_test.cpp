#include <fmt/format.h>

#include "image/scratch.hpp"
#include "support/environment.hpp"
#include "support/wrapper.hpp"
#include "text/strings.hpp"

namespace husk::test {
namespace {

TEST_CASE("a build tries to remove each of its containers, and names all that stay", "[image][engine]") {
  const bool fails = GENERATE(false, true);
  const ScratchImage image;
  const TempFolder folder;
  const auto made = folder.write("made", "");
  // Removal gives up at once on an engine that can't be reached.
  const ClientWrapper wrapper(fmt::format(R"(
      case $1 in
        create) printf '%s\n' "$@" | sed -n 's/^--name=husk-/husk-/p' >>'{0}' ;;
        rm | ps) echo 'Cannot connect to the Docker daemon' >&2; exit 1 ;;
        tag) if {1}; then echo 'no space left' >&2; exit 1; fi ;;
      esac)",
                                          made.string(), fails));
  std::string message;
  {
    const ScopedVariable path("PATH", wrapper.path());
    try {
      build_image({.name = image.name, .base = std::string(default_image)});
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::cleanup_failed) message = error.what();
    }
  }
  const std::string lines = read_file(made);
  const auto names = text::split(lines, "\n");
  CHECK(names.size() == 2);
  CHECK_THAT(message, contains(fails ? "no space left" : image.name + " is built"));
  std::string last_image;
  for (const std::string_view name : names) {
    CHECK_THAT(message, contains(std::string(name)));
    last_image = text::trim(docker({"inspect", "--format={{.Image}}", std::string(name)}));
    docker({"rm", "--force", std::string(name)});
  }
  if (fails) docker({"rmi", last_image});
}

}  // namespace
}  // namespace husk::test
