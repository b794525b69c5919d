#include <husk/result.hpp>

#include <algorithm>
#include <array>

namespace husk {

std::string_view to_string(Outcome outcome) {
  switch (outcome) {
    case Outcome::exited: return "exited";
    case Outcome::signaled: return "signaled";
    case Outcome::timed_out: return "timed_out";
    case Outcome::output_limit: return "output_limit";
    case Outcome::out_of_memory: return "out_of_memory";
    case Outcome::not_started: return "not_started";
    case Outcome::cancelled: break;
  }
  return "cancelled";
}

std::string_view to_string(SkipReason reason) {
  switch (reason) {
    case SkipReason::not_requested: return "not_requested";
    case SkipReason::link: return "link";
    case SkipReason::not_regular: return "not_regular";
    case SkipReason::bad_name: return "bad_name";
    case SkipReason::too_deep: return "too_deep";
    case SkipReason::too_many: return "too_many";
    case SkipReason::too_large: return "too_large";
    case SkipReason::exists: return "exists";
    case SkipReason::write_failed: return "write_failed";
    case SkipReason::out_of_time: return "out_of_time";
    case SkipReason::version_control: return "version_control";
    case SkipReason::environment: return "environment";
    case SkipReason::elsewhere: return "elsewhere";
    case SkipReason::unreadable: return "unreadable";
    case SkipReason::secrets: break;
  }
  return "secrets";
}

bool Result::lost_files() const {
  constexpr std::array losses{SkipReason::bad_name,    SkipReason::too_deep,  SkipReason::too_many,
                              SkipReason::too_large,   SkipReason::exists,    SkipReason::write_failed,
                              SkipReason::out_of_time, SkipReason::unreadable};
  return std::ranges::find_first_of(skipped_files, losses, {}, &SkippedFile::reason) != skipped_files.end();
}

}  // namespace husk
