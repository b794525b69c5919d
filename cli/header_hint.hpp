#pragma once

#include <husk/options.hpp>

#include <future>
#include <string>
#include <vector>

namespace husk::cli {

/// Tells how to build the image that a script's PEP 723 header asks for. It looks while the script runs.
class HeaderHint {
 public:
  /// `path` is empty or "-" for code that came from no file.
  HeaderHint(std::string path, const std::string& code, const Options& options);

  /// Adds a line if the image doesn't satisfy the header, in place of the general one about packages.
  void add_to(std::vector<std::string>& remarks);

 private:
  std::future<std::string> line_;
};

}  // namespace husk::cli
