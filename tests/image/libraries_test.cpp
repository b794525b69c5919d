#include "image/index.hpp"

namespace husk::test {
namespace {

TEST_CASE("a package that lacks a shared library fails the build, unless the host's can be copied",
          "[image][engine]") {
  const Index index{.with_extensions = true};
  const ScratchImage image;
  ImageOptions options{.name = image.name, .pip = {"linked", "loading", "optional", "stranded"}};
  CHECK_THAT(refusal(ErrorKind::image_unusable, [&] { build_image(options); }),
             contains("linked needs libfmt.so.") && contains("loading needs libfmt.so.") &&
                 contains("stranded needs libabsent.so.1") && !contains("optional") &&
                 contains("use --from-host"));
  CHECK_FALSE(image_exists(image.name));

  std::string notices;
  options.on_notice = [&](std::string_view line) { notices += line; };
  options.pip.pop_back();
  options.from_host = true;
  options.python = "/usr/bin/python3";
  build_image(options);
  CHECK(image.run({"python", "-c",
                   "import ctypes, linked, loading; ctypes.CDLL(linked.__path__[0] + '/fast.abi3.so'); "
                   "print('loaded')"}) == "loaded\n");
  CHECK_THAT(notices,
             contains("optional can be imported, but not optional.fast: the image lacks libabsent.so.1"));
}

}  // namespace
}  // namespace husk::test
