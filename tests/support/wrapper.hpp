#pragma once

#include <string>
#include <vector>

#include "support/temp_folder.hpp"

namespace husk::test {

/// A program with the name of the engine's client, for the front of PATH. It labels the containers of `run`,
/// so that a test can tell its own from other tests', runs a piece of bash that may change the arguments or
/// exit, and then becomes the real client, "$real". The destructor removes what carries the label.
class ClientWrapper {
 public:
  explicit ClientWrapper(const std::string& bash = "");
  ClientWrapper(const ClientWrapper&) = delete;
  ClientWrapper& operator=(const ClientWrapper&) = delete;
  ~ClientWrapper();

  /// The value for PATH.
  [[nodiscard]] const std::string& path() const { return path_; }

  /// The names of its containers that are running, or in any state.
  [[nodiscard]] std::vector<std::string> running() const { return list({}); }
  [[nodiscard]] std::vector<std::string> existing() const { return list({"--all"}); }

 private:
  [[nodiscard]] std::vector<std::string> list(std::vector<std::string> flags) const;

  TempFolder folder_;
  std::string real_;
  std::string label_;
  std::string path_;
};

}  // namespace husk::test
