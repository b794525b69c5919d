#pragma once

#include <husk/session.hpp>

namespace husk::session {

/// Reads the messages of hook/kernel.py. A cell can write anything there, so what makes no sense is passed
/// over, and nothing is kept past the limits.
class Shown {
 public:
  explicit Shown(Size limit) : room_(limit.bytes) {}

  void feed(std::string_view bytes);

  /// There were more bytes or displays than a cell may have.
  [[nodiscard]] bool overflowed() const { return overflowed_; }

  /// What the interpreter says of the cell's end. 1 if it has said nothing.
  [[nodiscard]] int exit_code() const { return exit_code_; }

  void move_into(CellResult& cell);

 private:
  void accept(std::string_view line);
  void add(const std::string& key, Display display);

  std::uint64_t room_;
  bool overflowed_ = false;
  std::string line_;
  int exit_code_ = 1;
  std::optional<std::string> value_;
  std::vector<Display> displays_;
  std::map<std::string, std::size_t> places_;  ///< Of the displays that a later one can replace, by key.
  std::optional<CellException> exception_;
};

}  // namespace husk::session
