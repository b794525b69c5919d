#include <husk/error.hpp>

namespace husk {
namespace {

// Other people's text is made printable before it goes into a message, and so can't hold these.
constexpr char term_start = '\x01';
constexpr char term_end = '\x02';

std::string word(std::string_view message, const Wording& wording) {
  std::string worded;
  while (true) {
    const std::size_t start = message.find(term_start);
    const std::size_t end = message.find(term_end, start);
    if (end == std::string_view::npos) return worded.append(message);
    worded.append(message.substr(0, start)).append(wording(message.substr(start + 1, end - start - 1)));
    message.remove_prefix(end + 1);
  }
}

std::string in_cpp(std::string_view name) {
  return name.ends_with("()") ? "husk::" + std::string(name) : "`" + std::string(name) + "`";
}

std::string first_option(std::string_view message) {
  std::string first;
  word(message, [&](std::string_view name) {
    if (first.empty() && !name.ends_with("()")) first = name;
    return "";
  });
  return first;
}

}  // namespace

std::string term(std::string_view name) {
  return term_start + std::string(name) + term_end;
}

Error::Error(ErrorKind kind, const std::string& message, std::string_view subject)
    : std::runtime_error(word(message, in_cpp)),
      kind_(kind),
      parts_(std::make_shared<Parts>(
          Parts{message, subject.empty() ? first_option(message) : std::string(subject)})) {}

std::string Error::message(const Wording& wording) const {
  return wording ? word(unworded(), wording) : what();
}

std::string_view to_string(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::invalid_input: return "invalid_input";
    case ErrorKind::engine_unavailable: return "engine_unavailable";
    case ErrorKind::image_unusable: return "image_unusable";
    case ErrorKind::guard_missing: return "guard_missing";
    case ErrorKind::cleanup_failed: return "cleanup_failed";
    case ErrorKind::session_ended: return "session_ended";
    case ErrorKind::sandbox_failed: break;
  }
  return "sandbox_failed";
}

}  // namespace husk
