#include <husk/image.hpp>

#include <fmt/format.h>

#include "image/builder.hpp"
#include "image/requirements.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk {

Unmet unmet_by(std::string_view image, std::string_view script, Engine engine) {
  if (!text::contains(script, "# /// script")) return {};
  const std::optional<Image> found = find_image(image, engine);
  if (!found) throw Error(ErrorKind::image_unusable, fmt::format("husk built no image {}", image), "image");
  image::Settings packages;
  for (const auto& [name, version] : found->packages) packages[name] = version;
  const ImageOptions options{.engine = engine};
  image::Builder builder(options);
  const image::Answer answer = builder.interpret(
      "header", "the script's header",
      {{"script", image::decode(script)}, {"python", found->python_version}, {"packages", packages}});
  Unmet unmet;
  for (const std::string& requirement : answer.all("unmet"))
    unmet.requirements.push_back(text::printable(requirement));
  for (const std::string& version : answer.all("python")) unmet.base = fmt::format("python:{}-slim", version);
  return unmet;
}

}  // namespace husk
