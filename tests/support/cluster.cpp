#include "support/cluster.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/kubernetes/client.hpp"
#include "json/syntax.hpp"
#include "process/path.hpp"
#include "support/sandbox.hpp"
#include "text/strings.hpp"

namespace husk::test {

std::unique_ptr<process::Child> start_kubectl(const std::vector<std::string>& args) {
  if (here().engine != Engine::kubernetes) throw std::runtime_error("run this test with ./dev kubernetes");
  return engine::kubernetes::Client(here().kubernetes_namespace).start(args);
}

std::string kubectl_says(const std::vector<std::string>& args, std::string input) {
  const auto answer =
      process::finish(*start_kubectl(args), {.timeout = 60s, .input = process::input_of(std::move(input))});
  if (!answer.ok()) throw std::runtime_error("kubectl refused `" + args.at(0) + "`: " + answer.err);
  return std::string(text::trim(answer.out));
}

std::string admin_says(std::vector<std::string> args, std::string input) {
  if (variable("HUSK_TEST_ADMIN").empty()) throw std::runtime_error("run this test with ./dev kubernetes");
  args.push_back("--kubeconfig=" + variable("HUSK_TEST_ADMIN"));
  return kubectl_says(args, std::move(input));
}

void create_plain_pod(const std::string& name, std::string_view labels, std::string_view code,
                      std::string_view more) {
  constexpr const char* manifest = R"(
apiVersion: v1
kind: Pod
metadata:
  name: {}
  labels: {}
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 0
  {}
  containers:
  - name: plain
    image: {}
    imagePullPolicy: Never
    command: [python3, -c, {}]
    resources:
      requests: {{cpu: 10m}}
      limits: {{memory: 64Mi}}
    securityContext:
      runAsNonRoot: true
      runAsUser: 65534
      allowPrivilegeEscalation: false
      capabilities: {{drop: [ALL]}}
      seccompProfile: {{type: RuntimeDefault}}
)";
  kubectl_says({"create", "--validate=false", "--filename=-"},
               fmt::format(fmt::runtime(manifest), name, labels, more, here().image, json::to_text(code)));
}

bool pod_exists(const std::string& name) {
  return !kubectl_says({"get", "pod", name, "--ignore-not-found", "--output=name"}).empty();
}

namespace {

std::string path_with_wrapper(const TempFolder& folder, const std::string& sed, const std::string& bash) {
  folder.write("calls", "");
  folder.write("edit.sed", sed);
  folder.write_program("kubectl", fmt::format(R"(#!/bin/bash
here=${{0%/*}}
echo "$EPOCHREALTIME $$ ${{*%%[[:space:]]*}}" >>"$here/calls"
[[ " $* " != *" create --filename=- "* ]] || exec < <(sed -f "$here/edit.sed")
{}
exec '{}' "$@"
)",
                                              bash, process::programs_named("kubectl").at(0).string()));
  return folder.path().string() + ":" + variable("PATH");
}

}  // namespace

KubectlWrapper::KubectlWrapper(const std::string& sed, const std::string& bash)
    : path_("PATH", path_with_wrapper(folder_, sed, bash)) {}

std::vector<std::vector<std::string>> KubectlWrapper::calls(std::string_view verb) const {
  const std::string noted = read_file(folder_.path() / "calls");
  std::vector<std::vector<std::string>> found;
  for (const std::string_view line : text::split(noted, "\n")) {
    const auto words = text::split(line, " ");
    if (std::ranges::count(words, verb) > 0) found.emplace_back(words.begin(), words.end());
  }
  return found;
}

}  // namespace husk::test
