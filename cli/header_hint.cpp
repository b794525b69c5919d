#include "header_hint.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <husk/error.hpp>
#include <husk/image.hpp>

#include "remarks.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::cli {
namespace {

constexpr std::string_view name_characters = "abcdefghijklmnopqrstuvwxyz0123456789";

std::string as_shell_word(const std::string& path) {
  std::string word = path.starts_with('-') ? "./" : "";
  for (const char c : path) word += c == '\'' ? "'\\''" : std::string(1, c);
  const bool plain =
      text::lower(path).find_first_not_of(std::string(name_characters) + "./_-") == std::string::npos;
  return plain ? word : "'" + word + "'";
}

/// The prefix keeps it from being one of the user's other images.
std::string image_name_for(const std::filesystem::path& script) {
  std::string name = "script-";
  for (const char c : text::lower(script.stem().string().substr(0, 40))) {
    if (text::contains(name_characters, {&c, 1})) {
      name += c;
    } else if (!name.ends_with('-')) {
      name += '-';
    }
  }
  return name.substr(0, name.find_last_not_of('-') + 1);
}

std::string hint_for(const std::string& path, const std::string& code, const ContainerOptions& container) {
  Unmet unmet;
  try {
    unmet = unmet_by(container.image, code, container.engine);
  } catch (const Error&) {
    return {};  // To Python the header is a comment, so the run doesn't depend on it.
  }
  if (unmet.requirements.empty()) return {};
  const bool saved = !path.empty() && path != "-";
  const std::string name = image_name_for(saved ? path : "");
  const std::string base =
      unmet.base.empty() && container.image != default_image ? container.image : unmet.base;
  return fmt::format(
      "the script's header asks for {}, which the image {} lacks. {} `husk image build {} -r {}{}{}`, and "
      "then use "
      "`--image {}`",
      text::excerpt(fmt::format("{}", fmt::join(unmet.requirements, ", "))), container.image,
      saved ? "Run" : "Save it as script.py, run", name, saved ? as_shell_word(path) : "script.py",
      base.empty() ? "" : " --from " + base, container.engine == Engine::podman ? " --engine podman" : "",
      name);
}

}  // namespace

HeaderHint::HeaderHint(std::string path, const std::string& code, const Options& options) {
  if (text::contains(code, "# /// script") && options.container().engine != Engine::kubernetes)
    line_ = std::async(std::launch::async, hint_for, std::move(path), code, options.container());
}

void HeaderHint::add_to(std::vector<std::string>& remarks) {
  if (std::string line = line_.valid() ? line_.get() : ""; !line.empty()) {
    std::erase(remarks, installs_nothing);
    remarks.push_back(std::move(line));
  }
}

}  // namespace husk::cli
