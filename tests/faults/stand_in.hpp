#pragma once

#include <husk/detonate.hpp>

#include <atomic>

#include "support/environment.hpp"
#include "support/temp_folder.hpp"
#include "wire/frame.hpp"

namespace husk::test {

/// How a call of the library ended.
struct Observed {
  std::string ending;   ///< The name of the outcome, or of the error's kind.
  std::string message;  ///< The error's.
  Result result;
  Seconds took{};
};

Observed observe(const std::function<Result()>& call);

std::string frame(wire::Type type, std::string_view payload = {});

/// A frame of fields, written with a space between them.
std::string fields_frame(wire::Type type, std::string fields);

std::string exit_frame(int status = 0);

/// What a sound supervisor says to survey, prepare and go, for a script that prints "hi" and leaves a file.
std::vector<std::string> sound_answers();

/// What the stand-in does in one run. stand_in.sh and stand_in.py list the words.
struct Plan {
  std::vector<std::string> answers = sound_answers();  ///< To survey, prepare and go, as far as they reach.
  std::string then = "finish";                         ///< What `docker run` does after its last answer.
  std::string engine = "works";                        ///< What becomes of the other commands.
  bool pooled = false;                                 ///< The run goes through a pool of its own.
};

/// A `docker` at the front of PATH that needs no engine and runs no code. Its containers are files.
class StandIn {
 public:
  StandIn();

  /// Safe among threads.
  Observed run(const Plan& plan, Options options = {});

  /// Writes the plan down, and returns the call. Only the call needs no descriptor of its own.
  std::function<Result()> prepare(const Plan& plan, Options options = {});

  [[nodiscard]] std::size_t containers() const;

 private:
  TempFolder folder_;
  ScopedVariable path_;
  std::atomic<int> plans_ = 0;
};

}  // namespace husk::test
