// What the harness saw. It comes from a container that ran the repo's code, so any of it may be missing.
#pragma once

#include <set>

#include "audit/confirm/repo.hpp"

namespace husk::audit::confirming {

/// A call of a sink.
struct Call {
  std::string api{};
  std::string text{};  ///< The SQL, the command, the path, the code or the data, as given.
  std::vector<Frame> stack{};
  bool direct = false;    ///< The flagged statement makes the call,
  bool flagged = false;   ///< or builds its text, or hands it an input.
  std::set<int> lines{};  ///< Those of the neighbouring findings whose statement makes it or builds its text.
  std::optional<std::string> failure{};

  std::map<std::string, std::string> bound{};  ///< SQL: by name, or by position from "1".
  std::map<std::string, std::string> types{};  ///< Of the bound values, such as "str".
  std::string dialect{};
  std::string stand_in_for{};  ///< The driver or the ORM's engine, if its server didn't run the SQL.
  std::string style{};         ///< The driver's placeholder.

  std::vector<std::string> argv{};

  std::string resolved{};
  std::string cwd{};
  bool check = false;  ///< It only asks whether the path exists.

  /// Code: the kinds of its nodes or tokens, with "NAME()" for what it would call. Empty if it doesn't parse.
  std::vector<std::string> parts{};
  bool restricted = false;  ///< The loader or the evaluator limits what its text may name.
};

/// One trial.
struct Run {
  std::vector<Call> calls{};
  bool dropped = false;  ///< Some calls were too many or too long to record.
  std::string end{};     ///< "returned", "raised", "timeout" or "crash".
  std::string result{};
  std::string printed{};
  std::set<std::string> effects{};  ///< What lasts, such as "commits".
  std::set<std::string> hints{};    ///< What the code compared the inputs with.

  [[nodiscard]] bool ended() const { return end == "returned" || end == "raised"; }
};

struct Probe {
  std::string slot{};
  std::string form{};
  std::string text{};
  int place = 0;  ///< Which part of the control's value it took the place of. 0 is the whole.
  Run run{};
};

struct Choice {
  std::string shape{};
  std::string text{};
  std::string wrap{};  ///< The encodings around the text, as the harness writes them.
};

/// Benign inputs that reach the flagged call, and what probes did in their place.
struct Control {
  std::string path{};
  std::string name{};  ///< The entry's. Empty for a script.
  bool whole = false;  ///< A parameter is the sink's whole text.
  std::map<std::string, Choice> choices{};
  std::vector<std::string> notes{};
  std::set<std::string> covered{};  ///< The lines that it ran, as PATH:LINE.
  Run run{};
  Run again{};
  std::vector<Probe> probes{};
  std::vector<Probe> marks{};  ///< The control's value with one piece of syntax in it, which is the form.
  bool complete = false;       ///< Every probe was run.
};

struct Trace {
  std::vector<Control> controls{};
  std::vector<Obstacle> gaps{};       ///< What the controls and their probes leave untried.
  std::set<int> same_statement{};     ///< The lines of neighbouring findings that flag the same statement.
  std::vector<Obstacle> obstacles{};  ///< The first is from the entry nearest to the flagged line.
};

/// Reads the harness's output, in pieces of any size. Lines that make no sense are passed over.
class TraceReader {
 public:
  /// `on_probe` is called with the control of each probe that is read, which is then its last.
  void feed(std::string_view bytes, const std::function<void(const Control&)>& on_probe = {});

  Trace trace;
  bool finished = false;  ///< The harness has no more to say of this finding.

 private:
  std::string pending_;
  bool probing_ = false;
};

}  // namespace husk::audit::confirming
