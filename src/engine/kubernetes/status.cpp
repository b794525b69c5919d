#include "engine/kubernetes/status.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "engine/kubernetes/manifest.hpp"
#include "text/strings.hpp"

namespace husk::engine::kubernetes {
namespace {

using json::Value;

std::span<const Value> items_in(const Value& list) {
  const auto* const items = list.as<json::Array>();
  return items != nullptr ? std::span(*items) : std::span<const Value>();
}

/// The item of a list that has this value under the key, or null.
const Value& item_with(const Value& list, std::string_view key, std::string_view value) {
  const auto items = items_in(list);
  const auto found = std::ranges::find_if(items, [&](const Value& item) { return item[key].is(value); });
  return found != items.end() ? *found : list[""];
}

std::optional<Status::Account> account_in(const Value& state) {
  const Value& said = state["terminated"].is_null() ? state["waiting"] : state["terminated"];
  if (said.is_null()) return std::nullopt;
  const auto* const code = said["exitCode"].as<json::Number>();
  return Status::Account{string_in(said["reason"]), string_in(said["message"]),
                         code != nullptr ? text::to_integer<int>(code->spelling) : std::nullopt};
}

std::string reason_in(const Value& said) {
  return fmt::format("{}: {}", string_in(said["reason"]), string_in(said["message"]));
}

}  // namespace

std::string string_in(const Value& value) {
  return value.is_string() ? *value.as<std::string>() : "";
}

Status status_of(const Value& pod, bool deleted) {
  const Value& said = pod["status"];
  const auto condition = [&](std::string_view type) -> const Value& {
    return item_with(said["conditions"], "type", type);
  };
  const Value& sandbox = item_with(said["containerStatuses"], "name", sandbox_container)["state"];
  const Value& relay = item_with(said["containerStatuses"], "name", relay_container)["state"];
  Status status;
  status.node = string_in(pod["spec"]["nodeName"]);
  status.running = sandbox["running"].is_object() && relay["running"].is_object();
  status.sandbox = account_in(sandbox);
  status.relay = account_in(relay);
  if (condition("PodScheduled")["reason"].is("Unschedulable"))
    status.unschedulable = string_in(condition("PodScheduled")["message"]);

  if (said["reason"].is_string()) {
    status.loss = reason_in(said);
  } else if (condition("DisruptionTarget")["status"].is("True")) {
    status.loss = reason_in(condition("DisruptionTarget"));
  } else if (deleted || !pod["metadata"]["deletionTimestamp"].is_null()) {
    status.loss = "somebody deleted it";
  } else if (condition("ContainersReady")["status"].is("True") && condition("Ready")["status"].is("False") &&
             pod["spec"]["readinessGates"].is_null()) {
    // The kubelet would have changed both. The control plane changes one, for a node that has gone silent.
    status.loss = "its node doesn't answer";
  }
  return status;
}

std::string additions_to(const Value& pod) {
  const Value& spec = pod["spec"];
  std::vector<std::string> added;
  const auto others = [&](std::string_view key, std::string_view what,
                          std::span<const std::string_view> own) {
    for (const Value& item : items_in(spec[key])) {
      if (const std::string name = string_in(item["name"]); std::ranges::count(own, name) == 0)
        added.push_back(fmt::format("the {} {}", what, name));
    }
  };
  others("containers", "container", std::array{sandbox_container, relay_container});
  others("initContainers", "container", {});
  others("volumes", "volume", own_volumes);
  for (const std::string_view key : {"hostNetwork", "hostIPC", "hostPID", "shareProcessNamespace"}) {
    if (const bool* const set = spec[key].as<bool>(); set != nullptr && *set) added.emplace_back(key);
  }
  return fmt::format("{}", fmt::join(added, ", "));
}

}  // namespace husk::engine::kubernetes
