#include "image/store.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

#include "engine/docker/client.hpp"
#include "engine/driver.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::image {
namespace {

/// The engines write null for an empty list or map.
template <class Value>
Value field(const nlohmann::json& object, const char* key) {
  return object.contains(key) && !object[key].is_null() ? object[key].get<Value>() : Value{};
}

Stored parse_image(const nlohmann::json& image) {
  const auto config = field<nlohmann::json>(image, "Config");
  Stored stored{.id = field<std::string>(image, "Id"),
                .names = field<std::vector<std::string>>(image, "RepoTags"),
                .size = Size(field<std::uint64_t>(image, "Size")),
                .labels = field<Settings>(config, "Labels")};
  for (const std::string& entry : field<std::vector<std::string>>(config, "Env")) {
    const std::size_t equals = entry.find('=');
    if (equals != std::string::npos) stored.env[entry.substr(0, equals)] = entry.substr(equals + 1);
  }
  return stored;
}

/// Throws unless the client found the images, or said that there are none.
void require_answer(Engine engine, const process::Finished& answer) {
  const std::string complaint = text::lower(answer.err);
  for (const std::string_view absent : {"no such image", "no such object", "image not known"}) {
    if (text::contains(complaint, absent)) return;
  }
  require(engine, answer, "can't look up images");
}

/// Those of the images that exist.
std::vector<Stored> inspect_all(Engine engine, std::vector<std::string> names) {
  names.insert(names.begin(), {"image", "inspect", "--"});
  const auto answer = engine::docker::ask(engine, std::move(names));
  const std::string complaint = text::lower(answer.err);
  if (text::contains(complaint, "reference format") || text::contains(complaint, "must be lowercase")) {
    throw Error(ErrorKind::invalid_input,
                fmt::format("that isn't an image name: write one such as husk-python "
                            "or python:3.13-slim ({})",
                            text::excerpt(answer.err)));
  }
  require_answer(engine, answer);
  std::vector<Stored> images;
  if (text::trim(answer.out).empty()) return images;
  try {
    for (const auto& image : nlohmann::json::parse(answer.out)) images.push_back(parse_image(image));
  } catch (const nlohmann::json::exception& error) {
    throw Error(ErrorKind::engine_unavailable, fmt::format("can't read what `{} image inspect` printed: {}",
                                                           to_string(engine), text::excerpt(error.what())));
  }
  return images;
}

/// The id of the image that the engine lists under a name, which it may do where it can't inspect that.
std::optional<std::string> listed_id(Engine engine, std::string_view name) {
  if (!engine::docker::dialect_of(engine).may_sleep) return std::nullopt;
  // Without a tag, a listing has all the tags of a name.
  const bool tagged = text::contains(name.substr(name.rfind('/') + 1), ":");
  const auto listing = engine::docker::ask(
      engine, {"images", "--quiet", "--no-trunc", "--", fmt::format("{}{}", name, tagged ? "" : ":latest")});
  require_answer(engine, listing);
  const auto ids = text::split(listing.out, "\n");
  return ids.empty() ? std::nullopt : std::optional<std::string>(ids.front());
}

Error asleep(std::string_view what) {
  return {ErrorKind::engine_unavailable,
          fmt::format(
              "the engine lists {} and can't inspect that, as Docker Desktop does in Resource Saver mode: "
              "wake it by running any container, and try again",
              what),
          "engine"};
}

/// A name as its builder wrote it.
std::string_view short_name(std::string_view name, Engine engine) {
  if (name.ends_with(":latest")) name.remove_suffix(7);
  const std::string_view prefix = engine::docker::dialect_of(engine).local_prefix;
  if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  return name;
}

}  // namespace

std::string Stored::label(const std::string& key) const {
  const auto found = labels.find(key);
  return found == labels.end() ? "" : found->second;
}

Image Stored::describe(std::string_view name) const {
  Image image{.name = std::string(name),
              .id = id,
              .source = text::printable(label(label::source)),
              .python_version = text::printable(label(label::python)),
              .size = Size(text::to_integer<std::uint64_t>(label(label::size)).value_or(size.bytes))};
  const std::string packages = text::printable(label(label::packages));
  for (const std::string_view package : text::split(packages, ",")) {
    const auto parts = text::split(package, "=");
    if (parts.size() == 2) image.packages.push_back({std::string(parts[0]), std::string(parts[1])});
  }
  return image;
}

std::optional<Stored> inspect(Engine engine, std::string_view name) {
  engine::check_image_name(name);
  auto images = inspect_all(engine, {std::string(name)});
  if (!images.empty()) return std::move(images.front());
  const auto id = listed_id(engine, name);
  if (!id) return std::nullopt;
  images = inspect_all(engine, {*id});
  if (!images.empty()) return std::move(images.front());
  if (listed_id(engine, name) != id) return inspect(engine, name);  // Another build has just replaced it.
  throw asleep(name);
}

void require(Engine engine, const process::Finished& finished, std::string_view failure,
             std::string_view remedy) {
  if (finished.ok()) return;
  if (const auto error = engine::docker::unreachable(engine, finished.err)) throw Error(*error);
  throw Error(
      ErrorKind::image_unusable,
      fmt::format("{} ({}){}{}", failure, finished.killed ? "it took too long" : text::excerpt(finished.err),
                  remedy.empty() ? "" : ": ", remedy));
}

void discard_if_unnamed(Engine engine, const std::string& id) {
  const auto image = inspect(engine, id);
  if (image && image->names.empty()) engine::docker::ask(engine, {"rmi", "--", id});
}

}  // namespace husk::image

namespace husk {

bool image_exists(std::string_view name, Engine engine) {
  engine::check_image_name(name);
  return !image::inspect_all(engine, {std::string(name)}).empty() || image::listed_id(engine, name);
}

std::optional<Image> find_image(std::string_view name, Engine engine) {
  const auto stored = image::inspect(engine, name);
  if (!stored || !stored->built_by_husk()) return std::nullopt;
  return stored->describe(name);
}

std::vector<Image> list_images(Engine engine) {
  const auto listing = engine::docker::ask(
      engine, {"images", "--quiet", "--no-trunc", fmt::format("--filter=label={}", image::label::format)});
  image::require(engine, listing, "can't list images");
  const auto lines = text::split(listing.out, "\n");
  const std::set<std::string> ids(lines.begin(), lines.end());
  std::vector<Image> images;
  if (ids.empty()) return images;
  const auto inspected = image::inspect_all(engine, {ids.begin(), ids.end()});
  if (inspected.empty() && engine::docker::dialect_of(engine).may_sleep) throw image::asleep("husk's images");
  for (const image::Stored& stored : inspected) {
    for (const std::string& name : stored.names)
      images.push_back(stored.describe(image::short_name(name, engine)));
  }
  std::ranges::sort(images, {}, &Image::name);
  return images;
}

void remove_image(std::string_view name, Engine engine) {
  const auto stored = image::inspect(engine, name);
  if (!stored) {
    throw Error(ErrorKind::image_unusable,
                fmt::format("there is no image {}: see {}", name, term("list_images()")), "image");
  }
  if (!stored->built_by_husk()) {
    throw Error(ErrorKind::invalid_input,
                fmt::format("husk didn't build {0}: to remove it anyway, run `{1} rmi {0}`", name,
                            to_string(engine)));
  }
  image::require(engine, engine::docker::ask(engine, {"rmi", "--", std::string(name)}),
                 fmt::format("can't remove {}", name));
}

}  // namespace husk
