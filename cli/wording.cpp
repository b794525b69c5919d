#include "wording.hpp"

#include <algorithm>
#include <map>

namespace husk::cli {

std::string in_flags(std::string_view name) {
  // All other flags are spelled as their options are.
  const std::map<std::string_view, const char*> own_terms{
      {"args", "the script's arguments"},
      {"base", "--from"},
      {"build_image()", "`husk image build`"},
      {"extras", "--extra"},
      {"files", "--file"},
      {"fonts", "--font"},
      {"groups", "--group"},
      {"kubernetes_namespace", "--namespace"},
      {"list_images()", "`husk image ls`"},
      {"name", "the script's name"},
      {"out_dir", "--out"},
      {"prove()", "`husk prove`"},
      {"requirements", "-r"},
      {"sinks", "--sink"},
      {"size", "--jobs"},
  };
  if (own_terms.contains(name)) return own_terms.at(name);
  std::string flag = "--" + std::string(name);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

}  // namespace husk::cli
