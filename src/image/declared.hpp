// Follows a project's files to all that they declare. Only this opens them: the programs that read TOML get
// text.
#pragma once

#include "image/builder.hpp"

namespace husk::image {

using Lines = std::vector<std::string>;

/// What a lock holds depends on the image's Python, so it is kept as text until that is known.
struct Lock {
  std::string name{};
  std::string text{};
};

/// The lines are checked, and are as pip takes them.
struct Declared {
  Lines listed{};  ///< From requirements files. If one has a hash, all need one.
  Lines loose{};   ///< From ImageOptions::pip, projects and scripts.
  Lines constraints{};
  Lines options{};
  std::vector<std::pair<std::string, std::string>> pythons{};  ///< Each requires-python, and where it is.
  std::vector<Lock> locks{};
  Lines selection{};  ///< The extras and groups that are taken from the locks.

  [[nodiscard]] bool empty() const {
    return listed.empty() && loose.empty() && pythons.empty() && locks.empty();
  }
  /// Changes when any of it does.
  [[nodiscard]] std::string summary() const;
};

/// Reads ImageOptions::pip and ImageOptions::requirements. Throws invalid_input.
Declared read_declared(Builder& builder);

/// What the locks have for one Python.
struct Locked {
  Lines requirements{};
  Lines options{};
  /// Set if they name an index that wasn't allowed. Files with the same hashes will do from any other.
  std::string hint{};
};

/// `target` is target.py's description.
Locked read_locks(Builder& builder, const Declared& declared, const json::Value& target);

}  // namespace husk::image
