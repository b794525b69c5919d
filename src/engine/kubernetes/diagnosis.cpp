#include "engine/kubernetes/diagnosis.hpp"

#include <fmt/format.h>

#include "engine/docker/diagnosis.hpp"
#include "engine/kubernetes/manifest.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::engine::kubernetes {
namespace {

bool has_any(std::string_view said, const auto&... signs) {
  return (text::contains(said, signs) || ...);
}

bool is_unreachable(std::string_view complaint) {
  return has_any(complaint, "The connection to the server", "Unable to connect to the server",
                 "couldn't get current server API group list", "unable to recognize");
}

Error with_words(ErrorKind kind, const std::string& message, std::string_view said,
                 std::string_view subject = {}) {
  return {kind, fmt::format("{} (the cluster said: {})", message, text::excerpt(said)), subject};
}

std::string on_node(const Status& status) {
  return status.node.empty() ? "" : " on the node " + text::printable(status.node);
}

std::optional<Error> diagnose_container(const ContainerOptions& container, const Status& status,
                                        const Status::Account& account) {
  const std::string said = account.reason + ": " + account.message;
  if (account.reason == "ErrImageNeverPull") {
    return Error(
        ErrorKind::image_unusable,
        fmt::format("there is no image {}{}, and husk pulls only a name that starts with a registry: "
                    "push the image, and give {} its full name, or load it into every node",
                    container.image, on_node(status), term("image")));
  }
  if (has_any(account.reason, "ErrImagePull", "ImagePullBackOff", "RegistryUnavailable")) {
    return with_words(ErrorKind::image_unusable,
                      fmt::format("the cluster can't pull {}: check {}, and give a private registry's "
                                  "imagePullSecrets to the namespace's default service account",
                                  container.image, term("image")),
                      said);
  }
  if (account.reason == "InvalidImageName")
    return with_words(ErrorKind::invalid_input, "the image's name isn't valid", said, "image");
  if (!account.exit_code && !account.reason.ends_with("Error")) return std::nullopt;
  // The runtime's and Python's own words are those that they have under Docker.
  if (auto error = docker::diagnose_start(container, account.message)) return error;
  return with_words(ErrorKind::sandbox_failed,
                    fmt::format("the pod didn't start{}: try again, and see the kubelet's log if it persists",
                                on_node(status)),
                    said);
}

}  // namespace

bool is_refusal(std::string_view complaint) {
  return has_any(complaint, "(Forbidden)", " is forbidden", "(Unauthorized)", "must be logged in",
                 "provide credentials");
}

bool came_to_nothing(std::string_view complaint) {
  return is_refusal(complaint) ||
         has_any(complaint, "(NotFound)", "(Conflict)", "(BadRequest)", " is invalid", "denied the request",
                 "was refused", "unable to recognize", "couldn't get current server API group list");
}

Error diagnose_call(std::string_view what, std::string_view complaint) {
  const auto says = [&](const auto&... signs) { return has_any(complaint, signs...); };
  const auto unavailable = [&](const std::string& remedy, std::string_view subject = "engine") {
    return with_words(ErrorKind::engine_unavailable, fmt::format("can't {}: {}", what, remedy), complaint,
                      subject);
  };
  if (says("(Unauthorized)", "must be logged in", "provide credentials"))
    return unavailable("the cluster doesn't know kubectl's user. Log in again");
  if (says("is forbidden") && says("cannot ")) {
    return unavailable(fmt::format(
        "a permission is missing. husk needs create, get, list, watch and delete on pods, create on "
        "pods/exec, and to prove its claims get on pods/log. Bind a Role with those, or check {}",
        term("kubernetes_namespace")));
  }
  if (says("exceeded quota", "failed quota")) {
    return unavailable(
        fmt::format("the namespace's quota has no room for it. Raise that, run fewer at once, "
                    "or lower {} or {}",
                    term("memory"), term("cpus")));
  }
  if (says("namespaces \"") && says("not found")) {
    return with_words(
        ErrorKind::invalid_input,
        "the cluster has no such namespace: create it, or check " + term("kubernetes_namespace"), complaint);
  }
  if (says("RuntimeClass \"", "runtimeClassName")) {
    return with_words(ErrorKind::invalid_input,
                      fmt::format("the cluster has no such RuntimeClass: give {} one that `kubectl get "
                                  "runtimeclass` lists, or leave it out",
                                  term("runtime")),
                      complaint);
  }
  if (says("usage per Container", "usage per Pod", "limit to request ratio")) {
    return unavailable(
        fmt::format("a LimitRange forbids its limits. Change that, {} or {}", term("memory"), term("cpus")));
  }
  if (says(" is forbidden", "denied the request", " is invalid"))
    return unavailable("an admission policy refuses it. Exempt husk's namespace from that policy");
  if (is_unreachable(complaint))
    return unavailable("the cluster isn't answering. See what `kubectl get pods` says, and check KUBECONFIG");
  return with_words(ErrorKind::sandbox_failed, fmt::format("can't {}: try again", what),
                    complaint.empty() ? "nothing" : complaint);
}

std::optional<Error> diagnose_pod(const ContainerOptions& container, const std::string& name,
                                  const Status& status) {
  if (!status.loss.empty()) {
    return Error(ErrorKind::sandbox_failed, fmt::format("the pod {}{} was lost ({}): try again", name,
                                                        on_node(status), text::excerpt(status.loss)));
  }
  for (const auto& account : {status.sandbox, status.relay}) {
    if (auto error = account ? diagnose_container(container, status, *account) : std::nullopt) return error;
  }
  return std::nullopt;
}

Error diagnose_delay(const ContainerOptions& container, const std::string& name, const Status& status) {
  if (!status.unschedulable.empty()) {
    return with_words(
        ErrorKind::engine_unavailable,
        fmt::format("no node can take the pod: add one, run fewer at once, or lower {} or {}. To wait for an "
                    "autoscaler, raise {}",
                    term("memory"), term("cpus"), term("start_timeout")),
        status.unschedulable, "engine");
  }
  return {ErrorKind::sandbox_failed,
          fmt::format("the pod wasn't ready{} after {:g} s: see `kubectl get events --field-selector "
                      "involvedObject.name={}`, and raise {} if its image was still being pulled",
                      on_node(status), container.start_timeout.count(), name, term("start_timeout"))};
}

}  // namespace husk::engine::kubernetes
