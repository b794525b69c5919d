// A build starts from a base image or from a copy of the host's Python, and has prepare.py finish it in a
// container. The container's files are then imported as a new image. `commit` would be quicker, but it keeps
// the base's VOLUMEs and the container's own variables and labels, and nothing can remove those.
#include <husk/image.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "engine/docker/client.hpp"
#include "engine/driver.hpp"
#include "guest/bundle.hpp"
#include "image/builder.hpp"
#include "image/fonts.hpp"
#include "image/packages.hpp"
#include "text/fnv.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::image {
namespace {

constexpr const char* format_version = "1";

/// What a build starts from.
struct Origin {
  std::string source{};  ///< See label::source.
  std::string digest{};  ///< See label::origin.
  Settings env{};
  std::string image{};  ///< Empty while it is only an archive.
};

void check(const ImageOptions& options) {
  engine::check_image_name(options.name);
  const auto refuse = [](const std::string& message) { throw Error(ErrorKind::invalid_input, message); };
  if (text::contains(options.name, "@")) refuse("a new image's name can't have a digest: " + options.name);
  if (options.from_host && !options.base.empty())
    refuse(fmt::format("an image has one source: give {} or {}", term("base"), term("from_host")));
  if (!options.from_host && !options.python.empty())
    refuse(fmt::format("{} names the Python to copy: add {}", term("python"), term("from_host")));
  if (!options.wheels.empty() && options.pip.empty() && options.requirements.empty()) {
    refuse(fmt::format("{} only says where packages come from: name them with {} or {}", term("wheels"),
                       term("pip"), term("requirements")));
  }
  if (!(options.build_timeout > Seconds() && options.build_timeout <= std::chrono::hours(24)))
    refuse(fmt::format("{} has to be above 0 and at most 24 hours", term("build_timeout")));
  if (!options.base.empty()) engine::check_image_name(options.base);
}

std::string host_python(const ImageOptions& options) {
  return options.python.empty() ? "python3" : options.python.string();
}

Origin pack_host(const Builder& builder, const std::filesystem::path& archive) {
  builder.progress("copying this machine's Python");
  const Answer answer = builder.run_on_host(
      host_python(builder.options()), {"-S"},
      {.name = "from_host", .args = {archive}, .failure = "can't copy this machine's Python"});
  return {
      .source = "host", .digest = answer.one("digest"), .env = {{"PATH", "/usr/local/bin:/usr/bin:/bin"}}};
}

Stored pull(const Builder& builder, const std::string& base) {
  const Engine engine = builder.options().engine;
  const std::string prefix(text::contains(base, "/") ? ""
                                                     : engine::docker::dialect_of(engine).official_prefix);
  builder.notice(fmt::format("pulling {} over the network", base));
  const auto pulled = builder.ask({"pull", "--quiet", "--", prefix + base});
  // A registry that is down draws the same words from the client as an engine that is, so ask the engine.
  auto stored = inspect(engine, base);
  if (stored) return std::move(*stored);
  throw Error(ErrorKind::image_unusable,
              fmt::format("can't pull {} ({}): to build from this machine's Python, with no registry, use "
                          "{} with {}",
                          base, pulled.killed ? "it took too long" : text::excerpt(pulled.err),
                          term("build_image()"), term("from_host")),
              "base");
}

std::string base_name(const ImageOptions& options) {
  if (!options.base.empty()) return options.base;
  const bool adds = !options.pip.empty() || !options.requirements.empty() || !options.fonts.empty();
  return std::string(adds && image_exists(default_image, options.engine) ? default_image : default_base);
}

Origin fetch_base(const Builder& builder, const std::optional<Stored>& previous) {
  const ImageOptions& options = builder.options();
  const std::string name = base_name(options);
  auto found = inspect(options.engine, name);
  const Stored base = found ? std::move(*found) : pull(builder, name);
  Origin origin{.source = name, .digest = base.id, .image = base.id};
  // An image that is built upon itself would otherwise never be up to date.
  if (previous && previous->id == base.id && base.built_by_husk()) {
    origin.source = base.label(label::source);
    origin.digest = base.label(label::origin);
  }
  for (const char* const variable : {"PATH", "LD_LIBRARY_PATH"}) {
    if (base.env.contains(variable)) origin.env[variable] = base.env.at(variable);
  }
  return origin;
}

/// It only tells a change from none: whoever chooses the inputs chooses the image anyway.
std::string digest_of(const std::vector<std::string>& parts) {
  std::uint64_t hash = text::fnv_start;
  for (const std::string& part : parts) hash = text::fnv(fmt::format("{}:{}", part.size(), part), hash);
  return fmt::format("{:016x}", hash);
}

/// What a build adds to its origin.
struct Additions {
  Declared packages{};
  std::vector<std::filesystem::path> fonts{};
  std::string digest{};  ///< Tells one choice of them from another.
};

Additions additions_of(Builder& builder) {
  const ImageOptions& options = builder.options();
  Additions additions{.packages = read_declared(builder), .fonts = fonts_in(options.fonts)};
  std::vector<std::string> parts{additions.packages.summary()};
  for (const auto& files :
       {additions.fonts, options.wheels.empty() ? Paths() : packages_in(options.wheels)}) {
    for (const std::filesystem::path& file : files) {
      const auto written =
          std::chrono::duration_cast<std::chrono::microseconds>(last_write_time(file).time_since_epoch());
      parts.push_back(fmt::format("{} {} {}", file.filename().string(), file_size(file), written.count()));
    }
  }
  additions.digest = digest_of(parts);
  return additions;
}

std::string inputs_digest(const Origin& origin, const Additions& additions) {
  return digest_of({format_version, HUSK_VERSION, origin.source, origin.digest, additions.digest,
                    guest::bundle(), digest_of(modules_of("prepare"))});
}

/// The host's libraries of these names, and those that they load.
Paths host_libraries(const Builder& builder, std::string_view names) {
  const auto words = text::split(names, " ");
  const Answer found = builder.run_on_host(host_python(builder.options()), {"-S"},
                                           {.name = "host_libraries",
                                            .args = {words.begin(), words.end()},
                                            .failure = "can't copy this machine's libraries"});
  const std::vector<std::string> paths = found.all("library");
  return {paths.begin(), paths.end()};
}

Program preparation(const Builder& builder, const std::string& inputs, Paths wheels, Paths fonts) {
  const bool from_host = builder.options().from_host;
  Program prepare{
      .name = "prepare", .args = {inputs, from_host ? "host" : "base"}, .failure = "can't prepare the image"};
  const std::string bundle = guest::bundle();
  for (const std::string_view part : text::split(bundle, {"\0", 1})) prepare.args.emplace_back(part);
  // A base's own code can ask too, and gets each thing once, and nothing of the host's.
  prepare.on_ask = [&builder, wheels = std::move(wheels), fonts = std::move(fonts), may_copy = from_host](
                       std::string_view topic, std::string_view question) mutable {
    if (topic == "wheels") return input_from_all(std::exchange(wheels, {}));
    if (topic == "fonts") return input_from_all(std::exchange(fonts, {}));
    return input_from_all(std::exchange(may_copy, false) ? host_libraries(builder, question) : Paths());
  };
  return prepare;
}

/// The words come from the image, so only what a name or a version can be goes into a label.
bool is_word(std::string_view word) {
  return !word.empty() && word.size() <= 128 &&
         text::lower(word).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-+!") ==
             std::string::npos;
}

Settings labels_for(const Origin& origin, const std::string& inputs, const Answer& prepared) {
  const std::string python = prepared.one("python");
  Settings labels{{label::format, format_version},
                  {label::source, origin.source},
                  {label::origin, origin.digest},
                  {label::inputs, inputs},
                  {label::python, is_word(python) ? python : "unknown"}};
  Settings packages;
  for (const std::string& line : prepared.all("package")) {
    const auto words = text::split(line, " ");
    if (words.size() != 2 || !std::ranges::all_of(words, is_word)) continue;
    packages.emplace(text::lower(words[0]), fmt::format("{}=={}", words[0], words[1]));
  }
  for (const auto& [key, package] : packages) {
    std::string& list = labels[label::packages];
    list += (list.empty() ? "" : ",") + package;
  }
  return labels;
}

BuiltImage build(Builder& builder, const Additions& additions, const std::optional<Stored>& previous) {
  const ImageOptions& options = builder.options();
  const std::filesystem::path archive = builder.folder() / "rootfs.tar";
  Origin origin = options.from_host ? pack_host(builder, archive) : fetch_base(builder, previous);
  const std::string inputs = inputs_digest(origin, additions);
  const auto up_to_date = [&](const std::optional<Stored>& stored) {
    return stored && stored->label(label::inputs) == inputs && !options.rebuild;
  };
  if (up_to_date(previous)) {
    return {.image = previous->describe(options.name), .unchanged = true};
  }
  if (origin.image.empty()) origin.image = builder.import(input_from(archive), origin.env, {});

  const Program prepare =
      preparation(builder, inputs, fetch_wheels(builder, origin.image, additions.packages), additions.fonts);
  const Answer prepared = builder.modify(origin.image, prepare);
  const Size size(text::to_integer<std::uint64_t>(prepared.one("size")).value_or(0));
  Settings labels = labels_for(origin, inputs, prepared);
  labels[label::size] = std::to_string(size.bytes);
  const std::string id = builder.save(size, origin.env, labels);
  builder.progress("trying the image");
  builder.examine(id, {.name = "verify", .args = {inputs}, .failure = "scripts couldn't run in the image"});

  // Read first: once it has the name, another build can replace and remove it.
  const auto built = inspect(options.engine, id);
  const auto replaced = inspect(options.engine, options.name);
  // Another build may have made the same image meanwhile, and runs may already be starting from that one.
  if (up_to_date(replaced) || (replaced && !options.replace))
    return {.image = replaced->describe(options.name)};
  require(options.engine, engine::docker::ask(options.engine, {"tag", "--", id, options.name}),
          "can't name the image");
  if (replaced && replaced->built_by_husk()) builder.discard_later(replaced->id);
  return {.image = built.value().describe(options.name)};
}

}  // namespace
}  // namespace husk::image

namespace husk {

BuiltImage build_image(const ImageOptions& options) {
  using namespace image;
  check(options);
  Builder builder(options);
  const Additions additions = additions_of(builder);
  const auto previous = inspect(options.engine, options.name);
  if (previous && !options.replace) return {.image = previous->describe(options.name), .unchanged = true};
  engine::docker::sweep_leftovers(options.engine);

  const auto clean_up = [&](std::string_view outcome) {
    if (const std::string failure = builder.clean_up(); !failure.empty())
      throw Error(ErrorKind::cleanup_failed, fmt::format("{}; {}", outcome, failure));
  };
  BuiltImage built;
  try {
    built = build(builder, additions, previous);
  } catch (const Error& error) {
    clean_up(error.unworded());
    throw;
  }
  clean_up(options.name + " is built");
  return built;
}

}  // namespace husk
