// What must hold for any input. libFuzzer and the suite's seeded tests both call these.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>

namespace husk::fuzz {

/// Each throws std::logic_error if a property fails, and returns how much of the input was accepted, so that
/// a test can tell that its inputs get somewhere.
std::size_t frames(std::string_view input);  ///< The count of frames.
std::size_t files(std::string_view input);   ///< The count of files returned.
std::size_t traces(std::string_view input);  ///< The count of controls.
std::size_t diffs(std::string_view input);   ///< The count of files changed.
std::size_t jobs(std::string_view input);    ///< 1 for a line that is a job.
std::size_t cells(std::string_view input);   ///< The count of messages.
/// The count of events.
std::size_t observations(std::string_view input);

inline void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(std::string("it doesn't hold that ") + property);
}

/// Reads choices from an input. Past its end they are all 0.
class Choices {
 public:
  explicit Choices(std::string_view input) : rest_(input) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }

  std::string_view bytes(std::size_t most) {
    const std::string_view taken = rest_.substr(0, most);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::size_t below(std::size_t limit) {
    return rest_.empty() ? 0 : static_cast<unsigned char>(bytes(1)[0]) % limit;
  }

  std::string among(std::initializer_list<const char*> known) { return known.begin()[below(known.size())]; }

  /// One of those, or now and then a few bytes of the input.
  std::string word(std::initializer_list<const char*> known) {
    const std::size_t pick = below(known.size() + 1);
    return pick < known.size() ? known.begin()[pick] : std::string(bytes(below(8)));
  }

 private:
  std::string_view rest_;
};

}  // namespace husk::fuzz
