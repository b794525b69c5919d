#include <husk/image.hpp>

#include <fmt/format.h>

#include "build_steps.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "interrupt.hpp"
#include "sandbox_flags.hpp"
#include "wording.hpp"

namespace husk::cli {
namespace {

struct ImageArguments {
  ImageOptions options;
  std::vector<std::string> names;
};

std::string package_list(const Image& image) {
  std::string list;
  for (const auto& [name, version] : image.packages)
    list += fmt::format("{}{}=={}", list.empty() ? "" : " ", name, version);
  return list;
}

int build(const ImageArguments& arguments) {
  ImageOptions options = arguments.options;
  options.cancel = cancel_on_interrupt();
  try {
    const auto [image, unchanged] = build_showing_steps(options);
    print(fmt::format("{} {}: Python {} from {}, {}\n", image.name, unchanged ? "is up to date" : "is built",
                      image.python_version, image.source, to_string(image.size)));
    if (!image.packages.empty()) print(package_list(image) + "\n");
    return 0;
  } catch (const Error& error) {
    if (!options.cancel.cancelled()) throw;
    say(error.message(in_flags));
    return interrupted_exit_code();
  }
}

void list(const ImageArguments& arguments) {
  const std::vector<Image> images = list_images(arguments.options.engine);
  std::size_t name_width = 4;
  std::size_t source_width = 6;
  for (const Image& image : images) {
    name_width = std::max(name_width, image.name.size());
    source_width = std::max(source_width, image.source.size());
  }
  const auto row = [&](const std::string& name, const std::string& python, const std::string& size,
                       const std::string& source, const std::string& packages) {
    print(fmt::format("{:{}}  {:9}  {:10}  {:{}}  {}\n", name, name_width, python, size, source, source_width,
                      packages));
  };
  row("NAME", "PYTHON", "SIZE", "SOURCE", "PACKAGES");
  for (const Image& image : images) {
    row(image.name, image.python_version, to_string(image.size), image.source,
        image.packages.empty() ? "-" : package_list(image));
  }
}

void add_build_flags(CLI::App& command, ImageOptions& options) {
  command.add_option("name", options.name, "What to call the image")->capture_default_str();
  command
      .add_option("--from", options.base,
                  fmt::format("Start from this image, pulling it if need be [{}]", default_base))
      ->type_name("BASE");
  command.add_flag("--from-host", options.from_host, "Start from this machine's Python, with no registry");
  command.add_option("--python", options.python, "The Python to copy [python3]")->type_name("PATH");

  const auto add_list = [&](const char* name, auto& values, const char* type, const char* help) {
    command.add_option(name, values, help)->type_name(type)->allow_extra_args(false);
  };
  add_list("--pip", options.pip, "PACKAGE", "Install this package, which your pip downloads");
  add_list("-r,--requirement", options.requirements, "FILE",
           "Install what a requirements file, pyproject.toml, lock or script declares");
  add_list("--extra", options.extras, "NAME", "Take this extra of a project or a lock too");
  add_list("--group", options.groups, "NAME", "Take this dependency group too");
  command.add_option("--project", options.project, "The folder that includes may not leave [the file's own]")
      ->type_name("DIR");
  command.add_flag("--allow-index", options.allow_index, "Use the indexes that those files name");
  command.add_option("--wheels", options.wheels, "Take the packages from this folder, with no network")
      ->type_name("DIR");
  add_duration_flag(command, "--build-timeout", options.build_timeout,
                    "How long a package with no wheel may take to build [15m]");
  add_list("--font", options.fonts, "PATH", "Add a font or a folder of them, for matplotlib to fall back on");
  command.add_flag("--rebuild", options.rebuild, "Build even if the inputs haven't changed");
  command.add_option("--runtime", options.runtime, "The OCI runtime of the build's containers")
      ->envname("HUSK_RUNTIME")
      ->type_name("NAME");
  command.footer(
      "Examples:\n"
      "  husk image build --from-host\n"
      "  husk image build data --pip pandas --pip matplotlib -r requirements.txt\n"
      "  husk image build app -r uv.lock --group test\n"
      "  husk image build charts --from data --font NotoSansCJK-Regular.ttc\n"
      "  husk image build py312 --from python:3.12-slim");
}

}  // namespace

void add_image(CLI::App& program, int& exit_code) {
  const auto arguments = std::make_shared<ImageArguments>();
  CLI::App* const image =
      program.add_subcommand("image", "Build, list and remove the images that scripts run in");
  image->require_subcommand(1);
  const auto add = [&](const char* name, const char* description) {
    CLI::App* const command = image->add_subcommand(name, description);
    add_engine_flag(*command, [arguments](Engine engine) { arguments->options.engine = engine; });
    return command;
  };

  CLI::App* const build_command = add("build", "Build an image");
  add_build_flags(*build_command, arguments->options);
  build_command->callback([arguments, &exit_code] { exit_code = build(*arguments); });

  add("ls", "List the images that husk built, with their packages")->callback([arguments] {
    list(*arguments);
  });

  CLI::App* const remove_command = add("rm", "Remove images that husk built");
  remove_command->add_option("name", arguments->names, "The images to remove")->required();
  remove_command->callback([arguments] {
    for (const std::string& name : arguments->names) remove_image(name, arguments->options.engine);
  });
}

}  // namespace husk::cli
