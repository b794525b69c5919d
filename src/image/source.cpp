#include "image/source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>

#include "guest/source.hpp"
#include "image/requirements.hpp"
#include "json/syntax.hpp"
#include "text/base64.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::image {
namespace {

constexpr Size wheel_limit = GiB(1);
/// The back end, its requirements, and those that it adds.
constexpr int most_questions = 3;

Lines build_requirements(std::string_view question, const Source& source) {
  const json::Value list = json::parse(question);
  Lines requirements;
  for (const json::Value& item : list.is_array() ? *list.as<json::Array>() : json::Array{nullptr}) {
    requirements.push_back(parse_requirement(item.is_string() ? *item.as<std::string>() : "",
                                             "a build requirement of " + source.title()));
  }
  return requirements;
}

/// One of another name would be installed in that package's place.
bool is_wheel_of(const Source& source, std::string_view file) {
  const auto parts = text::split(file, "-");
  return file.size() < 200 && file.ends_with(".whl") && parts.size() >= 5 &&
         canonical(parts[0]) == source.name &&
         text::lower(file).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-+!") ==
             std::string::npos;
}

}  // namespace

std::string Source::title() const {
  return text::printable(name + " " + version);
}

Built build_wheel(Builder& builder, const std::string& image, const Source& source,
                  const std::filesystem::path& folder, const std::function<Paths(const Lines&)>& fetch) {
  const std::string failure = "can't build " + source.title();
  const auto refusal = [&](const std::string& why) {
    return Error(ErrorKind::image_unusable, fmt::format("{}: {}", failure, why));
  };
  const std::string step = "building from source: " + source.title();
  int questions = 0;
  const auto on_ask = [&](std::string_view topic, std::string_view question) {
    if (++questions > most_questions) throw refusal("it asked for too much");
    if (topic == "wheels") {
      Paths wheels = fetch(build_requirements(question, source));
      builder.progress(step);
      return input_from_all(std::move(wheels));
    }
    const Answer read = builder.run_with_pip(
        {.name = "backend",
         .input = input_line(json::Object{{"text", decode(text::from_base64(question).value_or(""))}}),
         .failure = failure + " from its pyproject.toml"});
    return process::input_of(read.one("backend") + "\n");
  };
  std::ofstream wheel(folder / "wheel", std::ios::binary);
  std::size_t size = 0;
  const auto on_data = [&](std::string_view encoded) {
    const std::string piece = text::from_base64(encoded).value_or("");
    size += piece.size();
    if (size > wheel_limit.bytes) throw refusal("its wheel is larger than " + to_string(wheel_limit));
    if (!(wheel << piece).flush()) throw refusal("there is no room for its wheel in TMPDIR");
  };

  builder.progress(step);
  const Seconds limit = builder.options().build_timeout;
  const Answer answer = builder.experiment(
      image, {.name = "source",
              .args = {fmt::format("{}", limit.count()), std::string(guest::source("image/call_backend.py"))},
              .input = input_from_all({source.archive}),
              .on_ask = on_ask,
              .on_data = on_data,
              .failure = failure,
              .extra_time = limit});
  if (answer.all("wheel").empty()) return Unbuilt{source.title(), answer.all("lacks"), answer.one("failed")};
  const std::string name = answer.one("wheel");
  if (!is_wheel_of(source, name))
    throw refusal(fmt::format("it made {}, which is no wheel of it", text::quote(name)));
  std::filesystem::rename(folder / "wheel", folder / name);
  return folder / name;
}

std::string explain(std::vector<Unbuilt> unbuilt) {
  std::ranges::sort(unbuilt, {}, &Unbuilt::title);
  std::string message;
  for (const auto& [title, lacks, said] : unbuilt) {
    message += fmt::format("{} has no wheel for the image's Python, and building it ", title);
    message += lacks.empty()
                   ? fmt::format("failed ({}). ", text::excerpt(said))
                   : fmt::format("needs {}. ", text::excerpt(fmt::format("{}", fmt::join(lacks, ", "))));
  }
  return message + fmt::format(
                       "Use {} with a base that has what it needs, build the wheel elsewhere and give it "
                       "with {}, or choose a version that has a wheel",
                       term("base"), term("wheels"));
}

}  // namespace husk::image
