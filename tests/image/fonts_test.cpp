#include <fmt/format.h>
#include <husk/session.hpp>

#include "image/scratch.hpp"

namespace husk::test {
namespace {

constexpr const char* fonts_folder = "/usr/local/share/fonts/husk";

/// Prints whether the middle of each character is black, under a style that names fonts of its own.
constexpr const char* chart = R"(
import matplotlib.pyplot as plt
plt.style.use("seaborn-v0_8-white")
figure = plt.figure(figsize=(3, 1), dpi=72)
figure.text(0, 0, "\u4e2d\u3042\ud55c", size=72, color="black", weight="bold")
figure.canvas.draw()
print([figure.canvas.buffer_rgba()[36, x, 0] == 0 for x in (36, 108, 180)])
)";

TEST_CASE("fonts are added from files and folders, and a changed one is a new input", "[image][engine]") {
  const TempFolder folder;
  const ScratchImage image;
  folder.write("all/LICENSE.ttf", "text");
  folder.write("all/deep/My Font.OTF", "OTTO1");
  const ImageOptions options{.name = image.name,
                             .fonts = {folder.path() / "all", folder.write("My Font.OTF", "OTTO2")}};
  CHECK(build_image(options).image.source == default_image);
  CHECK(image.run({"sh", "-c", fmt::format("grep -h . {}/*/* | sort", fonts_folder)}) == "OTTO1\nOTTO2\n");
  CHECK(build_image(options).unchanged);
  folder.write("My Font.OTF", "OTTO33");
  ImageOptions again = options;
  bool started = false;
  again.on_progress = [&](std::string_view) {
    started = true;
    again.cancel.cancel();
  };
  CHECK_THROWS(build_image(again));
  CHECK(started);
}

TEST_CASE("matplotlib falls back on added fonts, and a run that lacks one names the flag",
          "[image][engine]") {
  const auto run = [](const std::string& image) {
    return process::run({{HUSK_CLI, "run", "--timeout=60", "--image", image, "-c", chart}},
                        {.timeout = std::chrono::minutes(2)});
  };
  CHECK_THAT(run("husk-test-data").err, contains("husk image build NAME --from husk-test-data --font PATH"));

  // A build would copy all of that large image.
  const ScratchImage image;
  derive(image.name,
         fmt::format("mkdir -p {0}; rm -r /opt/husk/matplotlib; python3 - {0}/a.ttf <<'END'\n{1}END\n",
                     fonts_folder, read_file(HUSK_ROOT "/tests/image/font.py")),
         {}, "husk-test-data");
  const auto drawn = run(image.name);
  CHECK(drawn.out == "[True, True, True]\n");
  CHECK(drawn.err.empty());
  const CellResult cell = Session({.image = image.name}).run(chart, {.timeout = std::chrono::minutes(1)});
  CHECK(cell.out == "[True, True, True]\n");
  CHECK(cell.err.empty());
}

}  // namespace
}  // namespace husk::test
