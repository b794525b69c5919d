#pragma once

#include "image/packages.hpp"
#include "image/scratch.hpp"
#include "json/syntax.hpp"
#include "support/environment.hpp"
#include "support/errors.hpp"

namespace husk::test {

using image::Lines;

/// The packages of index.py, with pip set to use them and nothing else.
struct Index {
  bool with_extensions = false;
  TempFolder folder{};
  LoopbackServer server{{.argv = {"python3", HUSK_ROOT "/tests/image/index.py", folder.path(),
                                  with_extensions ? "extensions" : ""}}};
  ScopedVariable url{"PIP_INDEX_URL", "http://user:index-password@" + server.address + "/simple"};
  ScopedVariable config{"PIP_CONFIG_FILE", "/dev/null"};
  ScopedVariable extra{"PIP_EXTRA_INDEX_URL", ""};
  ScopedVariable links{"PIP_FIND_LINKS", ""};
  ScopedVariable cache{"PIP_NO_CACHE_DIR", "1"};
  ScopedVariable proxy{"no_proxy", "127.0.0.1"};

  [[nodiscard]] std::string requests() const {
    return std::filesystem::exists(folder.path() / "requests") ? read_file(folder.path() / "requests") : "";
  }
  [[nodiscard]] bool package_code_ran() const { return std::filesystem::exists(folder.path() / "ran"); }
};

/// The names of the wheels that are fetched for a Python that no test machine has. None can be built for it.
inline Lines download(const ImageOptions& options) {
  image::Builder builder(options);
  const json::Value target =
      json::parse(R"({"version": "3.7.1", "abi": "cp37m", "platforms": ["manylinux_2_17_s390x"],
      "markers": {"python_version": "3.7", "python_full_version": "3.7.1", "platform_machine": "s390x"}})");
  Lines names;
  for (const auto& wheel : image::fetch_wheels(builder, "", image::read_declared(builder), target))
    names.push_back(wheel.filename());
  return names;
}

}  // namespace husk::test
