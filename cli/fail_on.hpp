// --fail-on, of `scan` and `confirm`.
#pragma once

#include <husk/audit/scan.hpp>

#include "commands.hpp"

namespace husk::cli {

class FailOn {
 public:
  /// `worst` is the verdict of a fault, such as "confirmed".
  void add_to(CLI::App& command, const std::string& worst);

  struct Counts {
    std::ptrdiff_t worst = 0;
    std::ptrdiff_t uncertain = 0;
    bool uncertain_is_usual = false;  ///< It fails without the flag.
  };

  /// Where no fault explains a 1, it says on stderr what does.
  [[nodiscard]] int exit_code(const Counts& counts, const std::vector<audit::SkippedSource>& skipped) const;

 private:
  std::string worst_;
  std::vector<std::string> words_;
};

}  // namespace husk::cli
