#include "audit/confirm/next_steps.hpp"

#include <algorithm>
#include <array>

#include "text/strings.hpp"

namespace husk::audit::confirming {
namespace {

using Steps = std::pair<std::string_view, std::string_view>;

constexpr auto steps_by_reason = std::to_array<Steps>({
    {"unsupported_class",
     "Review it by hand: husk settles SQL, command and code injection, path traversal and deserialization"},
    {"outside_repo", "Give --repo the folder that was scanned"},
    {"missing_file", "Give --repo the folder that was scanned, or scan it again"},
    {"left_out", "Review it by hand: credentials, version control and virtual environments are never run"},
    {"stale_line", "Scan the code again"},
    {"no_call", "Settle the finding on the line that makes the call"},
    {"syntax_error", "Use an --image whose Python can parse the file"},
    {"import_error", "Supply what the module needs as it loads, or replace what fails, with --setup FILE"},
    {"setup_error", "Mend the --setup file"},
    {"needs_data", "Supply the data with --setup FILE"},
    {"line_not_reached", "Supply state, or inputs that get there, with --setup FILE"},
    {"no_sink", "Review it by hand: the value goes to a call that husk doesn't record, or to none"},
    {"unparsed_language", "Review how the program treats that argument"},
    {"stored_input", "Check whether a user can choose what is stored there"},
    {"unvaried_input", "Check whether a user can choose that value, or keep it out of the call's text"},
    {"weak_guard",
     "Review the check by hand, or replace it: bind or quote the value, or allow only listed ones"},
    {"option", "Put -- before the argument, or refuse one that starts with a dash"},
    {"wider_folder", "Check that every file in the folder which the code does enforce may be used this way"},
    {"masked", "Mend the earlier call, and confirm again"},
    {"timeout", "Raise --timeout, or replace what blocks with --setup FILE"},
    {"out_of_memory", "Raise --memory"},
    {"too_many_calls", "Supply less data with --setup FILE"},
    {"crash", "Run the code with `husk run` to see why"},
});

/// For code that an error stopped, by words in that error.
constexpr auto steps_by_error = std::to_array<Steps>({
    {"No module named",
     "Build an image with the dependencies (husk image build NAME -r FILE), and give it as --image"},
    {"partially initialized module", "Import the modules in an order that works, in a --setup FILE"},
    {"cannot import name",
     "Build the image with the versions, of Python and of the packages, that the code was written for"},
    {"SyntaxError", "Use an --image whose Python can parse the files that it imports"},
    {"the environment has no", "Set the variable with --env NAME=VALUE"},
    {"a connection failed", "The sandbox has no network: replace that client with --setup FILE"},
    {"FileNotFoundError", "Write that file in a --setup FILE"},
});

}  // namespace

SettledFinding uncertain(const Obstacle& obstacle) {
  auto [reason, step] = *std::find_if(steps_by_reason.begin(), steps_by_reason.end() - 1,
                                      [&](const Steps& known) { return known.first == obstacle.reason; });
  const auto cause = std::ranges::find_if(
      steps_by_error, [&](const Steps& known) { return text::contains(obstacle.message, known.first); });
  if (cause != steps_by_error.end() && text::contains("import_error needs_data line_not_reached", reason))
    step = cause->second;
  return {.reason = std::string(reason), .message = obstacle.message, .next_step = std::string(step)};
}

}  // namespace husk::audit::confirming
