#include "audit/confirm/scope.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "audit/guest/source.hpp"
#include "json/syntax.hpp"
#include "text/printable.hpp"

namespace husk::audit::confirming {
namespace {

/// Where the controls ran, and where they made the flagged call or one that a probe got to.
json::Object places_of(const std::vector<Control>& controls, std::set<std::string>& paths) {
  std::set<std::string> ran;
  std::set<std::string> calls;
  for (const Control& control : controls) {
    ran.insert(control.covered.begin(), control.covered.end());
    for (const Call& call : control.run.calls) {
      const auto has_input = [&](const auto& choice) {
        const std::string& input = choice.second.text;
        const auto holds = [&](const auto& bound) { return bound.second.find(input) != std::string::npos; };
        return !input.empty() &&
               (call.text.find(input) != std::string::npos || std::ranges::any_of(call.bound, holds));
      };
      if (!call.flagged && std::ranges::none_of(control.choices, has_input)) continue;
      for (const Frame& frame : call.stack) {
        calls.insert(fmt::format("{}:{}", frame.path, frame.line));
        paths.insert(frame.path);
      }
    }
  }
  const auto listed = [](const std::set<std::string>& places) {
    return json::Array(places.begin(), places.end());
  };
  return {{"ran", listed(ran)}, {"calls", listed(calls)}};
}

}  // namespace

ScopeCheck::ScopeCheck(std::filesystem::path root, const Options& sandbox)
    : root_(std::move(root)), sandbox_(Options::in(sandbox.container())) {
  sandbox_.timeout = sandbox.timeout;
  sandbox_.cancel = sandbox.cancel;
}

std::optional<std::string> ScopeCheck::objection(const Location& flagged, const Changes& changes,
                                                 const std::vector<Control>& before,
                                                 const std::vector<Control>& after) const {
  std::set<std::string> paths{flagged.path};
  json::Object request{{"flagged", fmt::format("{}:{}", flagged.path, flagged.line)},
                       {"old", places_of(before, paths)},
                       {"new", places_of(after, paths)}};
  for (const auto& [path, file] : changes) {
    if (file.created || file.removed)
      return fmt::format("the patch {} the file {}", file.created ? "adds" : "removes", text::quote(path));
    if (!paths.contains(path) && !path.ends_with(".py"))
      return "the patch changes " + text::quote(path) + ", which no control ran";
    paths.insert(path);
  }
  Options job{.timeout = sandbox_.timeout, .cancel = sandbox_.cancel};
  json::Array sent;
  Locator locator(root_);
  for (const std::string& path : paths) {
    const std::string old = fmt::format("old/{}", sent.size());
    const std::string now = fmt::format("new/{}", sent.size());
    // The repo's code could have named any file.
    Location place{path, 1};
    const auto change = changes.find(path);
    if (change == changes.end() && (locator.locate(place) || place.path != path)) continue;
    job.files.push_back(InputFile::from_path(root_ / path, old));
    job.files.push_back(change == changes.end() ? InputFile::from_path(root_ / path, now)
                                                : InputFile::from_memory(now, change->second.patched()));
    sent.emplace_back(path);
  }
  request.push_back({"paths", std::move(sent)});
  job.input = json::to_text(std::move(request));
  for (const std::string_view name : guest::names()) {
    if (name.starts_with("husk_fixes/"))
      job.files.push_back(InputFile::from_memory(std::string(name), std::string(guest::source(name))));
  }
  std::call_once(started_, [&] {
    PoolOptions options = PoolOptions::like(sandbox_);
    options.size = 1;
    options.reuse_containers = true;
    options.preload = {"ast", "dataclasses", "difflib", "json"};
    pool_ = std::make_unique<Pool>(options);
  });
  const Result result = pool_->detonate(guest::source("review.py"), job);
  if (!result.succeeded() || result.out.empty())
    return fmt::format("the patch's scope couldn't be checked ({})", text::excerpt(result.err));
  if (result.out == "OK") return std::nullopt;
  return "the patch " + text::printable(result.out);
}

}  // namespace husk::audit::confirming
