#include "audit/confirm/trace.hpp"

#include <nlohmann/json.hpp>

#include <utility>

namespace husk::audit::confirming {
namespace {

using Json = nlohmann::json;

Call to_call(const Json& json) {
  Call call{.api = json.at("api"),
            .text = json.at("text"),
            .direct = json.at("direct"),
            .flagged = json.at("flagged"),
            .lines = json.value("lines", std::set<int>()),
            .bound = json.value("bound", std::map<std::string, std::string>()),
            .types = json.value("types", std::map<std::string, std::string>()),
            .dialect = json.value("dialect", ""),
            .stand_in_for = json.value("stand_in_for", ""),
            .style = json.value("style", ""),
            .argv = json.value("argv", std::vector<std::string>()),
            .resolved = json.value("resolved", ""),
            .cwd = json.value("cwd", ""),
            .check = json.value("check", false),
            .parts = json.value("parts", std::vector<std::string>()),
            .restricted = json.value("restricted", false)};
  for (const Json& frame : json.at("stack"))
    call.stack.push_back({frame.at("path"), frame.at("line"), frame.at("function")});
  if (json.contains("failed")) call.failure = json.at("failed").get<std::string>();
  return call;
}

Run to_run(const Json& json) {
  Run run{.dropped = json.at("dropped"),
          .end = json.at("end"),
          .result = json.at("result"),
          .printed = json.at("printed"),
          .effects = json.value("effects", std::set<std::string>()),
          .hints = json.at("hints")};
  for (const Json& call : json.at("calls")) run.calls.push_back(to_call(call));
  return run;
}

Control to_control(const Json& json) {
  Control control{.path = json.at("entry").at("path"),
                  .name = json.at("entry").at("name"),
                  .whole = json.at("entry").at("whole"),
                  .notes = json.at("notes"),
                  .covered = json.value("covered", std::set<std::string>()),
                  .run = to_run(json.at("run")),
                  .again = to_run(json.at("again"))};
  for (const auto& [slot, choice] : json.at("choices").items())
    control.choices[slot] = {choice.at(0), choice.at(1), choice.size() > 2 ? choice.at(2) : Json("")};
  return control;
}

void take(const Json& json, Trace& trace, bool& probing) {
  const std::string event = json.at("event");
  if (event == "control") {
    trace.controls.push_back(to_control(json));
    probing = true;
  } else if (event == "wall" || event == "gap") {
    (event == "gap" ? trace.gaps : trace.obstacles)
        .push_back({json.at("reason"), json.at("detail").get<std::string>().substr(0, 1000)});
  } else if (event == "statement") {
    trace.same_statement = json.at("lines").get<std::set<int>>();
  } else if ((event == "probe" || event == "mark") && probing) {
    Control& control = trace.controls.back();
    (event == "mark" ? control.marks : control.probes)
        .push_back({json.at("slot"), json.at("form"), json.at("text"), json.value("place", 0),
                    to_run(json.at("run"))});
  } else if (event == "probed" && probing) {
    trace.controls.back().complete = true;
  }
}

}  // namespace

void TraceReader::feed(std::string_view bytes, const std::function<void(const Control&)>& on_probe) {
  for (std::size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos;
       bytes.remove_prefix(end + 1)) {
    const std::string line = std::exchange(pending_, {}).append(bytes.substr(0, end));
    if (line.empty()) continue;
    try {
      const Json json = Json::parse(line, [](int depth, Json::parse_event_t, Json&) { return depth < 16; });
      take(json, trace, probing_);
      finished |= json.at("event") == "done";
      if (on_probe && probing_ && json.at("event") == "probe") on_probe(trace.controls.back());
    } catch (const Json::exception&) {
      // The line may have been a probe that got through, so its control is never complete.
      probing_ = false;
      trace.gaps.push_back({"crash", "a line of the harness's trace was damaged"});
    }
  }
  pending_ += bytes;
}

}  // namespace husk::audit::confirming
