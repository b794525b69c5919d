#include "image/source.hpp"

#include "image/index.hpp"

namespace husk::test {
namespace {

TEST_CASE("a package with no wheel is built where its code reaches neither a listener nor the host",
          "[image][engine]") {
  const Index index;
  const ScratchImage image;
  const TempFolder temp;
  const ScopedVariable variable("TMPDIR", temp.path());
  std::string steps;
  ImageOptions options{.name = image.name, .pip = {"needy"}};
  options.on_progress = [&](std::string_view line) { steps += std::string(line) + "\n"; };
  const Image built = build_image(options).image;
  // `part` 2 is named only by its setup.py. What built it, with `part` 1, stays out of the image.
  CHECK(built.packages == std::vector<Package>{{"needy", "1.0"}, {"part", "2.0"}, {"unbuilt", "1.0"}});
  CHECK(image.run({"python", "-m", "unbuilt"}) ==
        "['ConnectionRefusedError', 'FileNotFoundError', 'PermissionError', 65534, [], False]\n");
  CHECK_FALSE(index.package_code_ran());
  CHECK_THAT(index.requests(), contains("unbuilt-1.0.tar.gz") && !contains("reached"));
  CHECK_THAT(steps, contains("building from source: unbuilt 1.0\n") &&
                        contains("installing: 3 of 3, unbuilt") && contains("compiling bytecode: 0 of ") &&
                        contains("saving the image: 50% of "));

  // pip and the outer build's container are still waiting when the inner build is refused.
  options.pip = {"circular"};
  options.base = image.name;
  CHECK_THAT(refusal(ErrorKind::image_unusable, [&] { build_image(options); }),
             contains("each need the next one to be built (circular, circular)"));
  options.pip = {"compiled", "included", "failing"};
  CHECK_THAT(
      refusal(ErrorKind::image_unusable, [&] { build_image(options); }),
      contains("compiled 1.0 has no wheel for the image's Python, and building it needs a C compiler") &&
          contains(
              "included 1.0 has no wheel for the image's Python, and building it needs the header lber.h") &&
          contains("ZeroDivisionError") && contains("--from") && contains("--wheels"));
  CHECK(find_image(image.name).value().id == built.id);
  CHECK(docker({"ps", "--all", "--quiet", "--filter=ancestor=" + built.id}).empty());
  CHECK(std::filesystem::is_empty(temp.path()));
}

TEST_CASE("an archive whose metadata the index serves is unpacked only in a container", "[image][engine]") {
  const Index index;
  const ScratchImage image;
  CHECK_THAT(
      refusal(ErrorKind::image_unusable, [&] { build_image({.name = image.name, .pip = {"described"}}); }),
      contains("can't build described 1.0: its archive is refused"));
  CHECK_THAT(index.requests(), contains("described-1.0.tar.gz.metadata"));
  CHECK_FALSE(index.package_code_ran());
}

TEST_CASE("neither a file nor a folder of archives lifts the user's ban on building", "[image]") {
  const Index index;
  const TempFolder folder;
  const ScopedVariable ban("PIP_ONLY_BINARY", ":all:");
  const auto file = folder.write("r.txt", "--no-binary failing\nfailing\n");
  for (const ImageOptions& options :
       {ImageOptions{.requirements = {file}}, {.pip = {"failing"}, .wheels = index.folder.path()}})
    CHECK_THAT(refusal(ErrorKind::image_unusable, [&] { download(options); }), contains("found no wheel"));
}

TEST_CASE("a hostile source archive or build is refused by name", "[image][engine]") {
  const Index index;
  const std::map<std::string, std::string> causes{
      {"climbing", "ran' leads out of its folder"},
      {"linking", "its link 'out' leads out of its folder"},
      {"piping", "its file 'pipe' is a device or a pipe"},
      {"swelling", "it holds more than 1 GiB"},
      {"garbled", "its archive is refused"},
      {"hanging", "it hadn't ended after 0.5 s; --build-timeout allows more"},
      {"flooding", "it printed more than 64 MiB"},
      {"posing", "it made 'part-1-py3-none-any.whl', which is no wheel of it"},
      {"fetching", "a build requirement of fetching 1.0 has a URL"},
  };
  for (const auto& [name, cause] : causes) {
    const ImageOptions options{.build_timeout = Seconds(name == "hanging" ? 0.5 : 60)};
    image::Builder builder(options);
    const image::Source source{name, "1.0", index.folder.path() / (name + "-1.0.tar.gz")};
    const Error error = error_of([&] {
      image::build_wheel(builder, std::string(default_image), source, builder.folder(),
                         [](const Lines&) { return image::Paths(); });
    });
    CHECK_THAT(error.message(cli::in_flags), contains(source.title()) && contains(cause));
  }
  CHECK_FALSE(index.package_code_ran());
}

}  // namespace
}  // namespace husk::test
