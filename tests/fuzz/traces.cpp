// The input is a list of choices, which become a harness's output, with damage here and there. What is read
// is also judged, since that is where the texts of the calls are parsed.
#include <nlohmann/json.hpp>

#include "audit/confirm/probes.hpp"
#include "audit/confirm/validation.hpp"
#include "fuzz/properties.hpp"

namespace husk::fuzz {
namespace {

using namespace audit;
using namespace audit::confirming;
using Json = nlohmann::json;

constexpr const char* canary = "77";

/// Pieces of SQL, commands and paths.
std::string choose_text(Choices& choices) {
  std::string text;
  for (std::size_t count = choices.below(8); count > 0; --count) {
    text +=
        choices.word({canary, "77=77", "husk77", " ",  "'", "\"", "\\", ";", "||",  "$(", ")",      "`",
                      "<<",   "\n",    "/*",     "--", "?", "%s", "$1", "/", "../", "a",  "sh -c ", "sudo "});
  }
  return text;
}

Json choose_run(Choices& choices) {
  Json run{{"calls", Json::array()},
           {"dropped", choices.below(16) == 1},
           {"end", choices.word({"returned", "returned", "raised", "timeout"})},
           {"result", ""},
           {"printed", ""},
           {"hints", Json::array()}};
  for (std::size_t count = choices.below(3); count > 0; --count) {
    const std::string text = choose_text(choices);
    Json call{{"api", "open"},
              {"text", text},
              {"resolved", text},
              {"stack", Json::array()},
              {"direct", choices.below(2) == 0},
              {"flagged", choices.below(4) != 1},
              {"check", choices.below(4) == 1},
              {"dialect", choices.among({"", "sqlite", "mysql", "postgresql"})}};
    if (choices.below(4) != 1) call["argv"] = {choices.word({"sh", "env", "awk"}), "-c", text};
    if (choices.below(4) != 1)
      call["stack"].push_back({{"path", "a.py"}, {"line", choices.below(2)}, {"function", "f"}});
    if (choices.below(4) == 1) call["bound"]["1"] = choose_text(choices);
    if (choices.below(8) == 1) call["failed"] = "error";
    run["calls"].push_back(call);
  }
  return run;
}

Json choose_event(Choices& choices, const std::string& kind, Weakness weakness) {
  Json event{{"event", kind}};
  if (kind == "control") {
    event["entry"] = {{"path", "a.py"}, {"name", "f"}, {"whole", choices.below(4) == 1}};
    event["choices"]["parameter:x"] = Json::array({"text", choose_text(choices)});
    event["notes"] = Json::array();
    event["run"] = event["again"] = choose_run(choices);
  } else if (kind == "probe" || kind == "mark") {
    const auto forms = probes_for(weakness, canary);
    event.update({{"slot", choices.word({"parameter:x", "stored:y"})},
                  {"form", forms.at(choices.below(forms.size()))},
                  {"text", ""},
                  {"run", choose_run(choices)}});
  } else if (kind == "wall" || kind == "gap") {
    event.update({{"reason", choices.word({"timeout", "bound"})}, {"detail", choose_text(choices)}});
  }
  return event;
}

std::string choose_stream(Choices& choices, Weakness weakness) {
  std::string stream;
  for (std::string kind = "control"; !choices.rest().empty();
       kind = choices.word({"probe", "probe", "probe", "probed", "control", "wall", "mark", "gap"})) {
    Json event = choose_event(choices, kind, weakness);
    const std::size_t damage = choices.below(32);
    if (damage == 1) {
      const Json leaves = event.flatten();
      const auto leaf = std::next(leaves.begin(), static_cast<std::ptrdiff_t>(choices.below(leaves.size())));
      event[Json::json_pointer(leaf.key())] =
          Json::parse(choices.among({"null", "1e300", "-1", "[]", "{}", "\"\"", "[[1]]"}));
    }
    std::string line = event.dump(-1, ' ', true, Json::error_handler_t::replace);
    if (damage == 2) {
      const std::size_t at = line.size() * choices.below(256) / 256;
      const std::size_t count = choices.below(16);
      line.replace(at, count, choices.bytes(choices.below(32)));
    }
    stream += line + "\n";
  }
  return stream + R"({"event": "probed"})" + "\n";
}

Trace read(std::string_view stream, std::size_t piece, const Question& question, bool& decided) {
  TraceReader reader;
  for (std::size_t offset = 0; offset < stream.size(); offset += piece) {
    reader.feed(stream.substr(offset, piece),
                [&](const Control& control) { decided |= is_decisive(question, control); });
  }
  return reader.trace;
}

}  // namespace

std::size_t traces(std::string_view input) {
  Choices choices(input);
  const Question question{static_cast<Weakness>(choices.below(5)), canary, choices.below(2) == 1};
  const std::size_t piece = 1 + choices.below(64);
  const std::string stream = choose_stream(choices, question.weakness);
  bool decided = false;
  const Trace trace = read(stream, stream.size(), question, decided);
  const SettledFinding whole = judge(question, trace);
  const SettledFinding cut = judge(question, read(stream, piece, question, decided));
  require(whole.verdict == cut.verdict && whole.message == cut.message &&
              whole.evidence.reached == cut.evidence.reached,
          "it makes no difference how the stream is cut up");
  require(!decided || whole.verdict == Conclusion::confirmed, "a probe that ends the run early confirms");
  require(whole.verdict != Conclusion::uncertain || !whole.next_step.empty(),
          "what is uncertain has a next step");
  const std::vector<Control> controls = deciding_controls(question, trace);
  require(whole.verdict != Conclusion::not_reproduced ||
              (!controls.empty() && std::ranges::all_of(controls, &Control::complete)),
          "not_reproduced needs every probe to have run");
  if (whole.verdict == Conclusion::confirmed) {
    require(validate(question, controls, trace).status == PatchStatus::failed,
            "a patch that changes nothing fails");
  } else if (!controls.empty()) {
    require(validate(question, controls, trace).status != PatchStatus::validated ||
                whole.verdict == Conclusion::not_reproduced,
            "an uncertain replay validates nothing");
  }
  return trace.controls.size();
}

}  // namespace husk::fuzz
