#include "engine/kubernetes/manifest.hpp"

#include <fmt/format.h>

#include <cmath>
#include <random>

#include "engine/guards.hpp"
#include "guest/source.hpp"
#include "json/syntax.hpp"
#include "text/strings.hpp"

namespace husk::engine::kubernetes {
namespace {

using namespace fmt::literals;

// Values that come from the caller are written as JSON, which YAML reads.
constexpr const char* pod_template = R"(apiVersion: v1
kind: Pod
metadata:
  name: {name}
  labels: {labels}
  annotations:
    husk.passwd: {passwd}
    linkerd.io/inject: disabled
spec:
  restartPolicy: Never
  activeDeadlineSeconds: {life}
  terminationGracePeriodSeconds: 0
  automountServiceAccountToken: false
  enableServiceLinks: false
  runtimeClassName: {runtime}
  dnsPolicy: None
  dnsConfig:
    nameservers: [0.0.0.0]
  securityContext:
    runAsNonRoot: true
    seccompProfile:
      type: RuntimeDefault
  volumes:
  - name: tmp
    emptyDir:
      medium: Memory
      sizeLimit: {tmp}
  - name: shm
    emptyDir:
      medium: Memory
      sizeLimit: {shm}
  - name: passwd
    downwardAPI:
      items:
      - path: passwd
        fieldRef:
          fieldPath: metadata.annotations['husk.passwd']
  containers:
{sandbox}
    volumeMounts:
    - name: tmp
      mountPath: /tmp
    - name: shm
      mountPath: /dev/shm
    - name: passwd
      mountPath: /etc/passwd
      subPath: passwd
      readOnly: true
{relay}
)";

constexpr const char* container_template = R"(  - name: {name}
    image: {image}
    imagePullPolicy: {pull}
    command: {command}
    workingDir: /
    env: {env}
    terminationMessagePolicy: FallbackToLogsOnError
    resources:
      requests:
        memory: {memory}
        cpu: {cpu_request}m
      limits:
        memory: {memory}
        cpu: {cpu_limit}m
    securityContext:
      runAsUser: {user}
      runAsGroup: {group}
      readOnlyRootFilesystem: true
      allowPrivilegeEscalation: false
      capabilities:
        drop: [ALL])";

struct Part {
  std::string_view name;
  Words command;
  std::uint32_t user;
  Size memory;
  long cpu_request;  ///< In thousandths.
  long cpu_limit;
};

/// The kubelet reads $(NAME) in a command as a variable, and $$ as $.
std::string unexpanded(std::string_view word) {
  std::string doubled;
  for (const char c : word) doubled.append(c == '$' ? 2 : 1, c);
  return doubled;
}

json::Array blank_proxies() {
  json::Array env;
  for (const std::string_view name : proxy_variables) {
    for (const std::string& spelled : {std::string(name), text::lower(name)})
      env.emplace_back(json::Object{{"name", spelled}, {"value", ""}});
  }
  return env;
}

std::string container_entry(const std::string& image, const Part& part) {
  return fmt::format(fmt::runtime(container_template), "name"_a = part.name, "image"_a = json::to_text(image),
                     "pull"_a = names_registry(image) ? "IfNotPresent" : "Never",
                     "command"_a = json::to_text(json::array_of(part.command, unexpanded)),
                     "env"_a = json::to_text(blank_proxies()), "memory"_a = part.memory.bytes,
                     "cpu_request"_a = part.cpu_request, "cpu_limit"_a = part.cpu_limit, "user"_a = part.user,
                     "group"_a = script_user);
}

/// An even one. The next is the relay's.
std::uint32_t new_user() {
  std::random_device random;
  return first_own_user + 2 * std::uniform_int_distribution<std::uint32_t>(0, first_own_user / 2)(random);
}

/// A tmpfs rounds its size up to pages, and the kubelet evicts a pod that then holds more than it asked for.
std::uint64_t in_whole_pages(Size size) {
  return size.bytes - size.bytes % KiB(64).bytes;
}

std::int64_t whole_seconds(Seconds span) {
  return std::chrono::ceil<std::chrono::seconds>(span).count();
}

}  // namespace

Traits traits_of(const ContainerOptions& /*container*/) {
  return {.caps_inodes = false, .confines_itself = true, .in_cluster = true};
}

bool names_registry(std::string_view image) {
  const std::size_t slash = image.find('/');
  return slash != std::string_view::npos && image.find_first_of(".:") < slash;
}

Words relay_command(Seconds patience) {
  return {"python3",
          "-I",
          "-S",
          "-c",
          std::string(guest::source("pod/relay.py")),
          std::to_string(whole_seconds(patience))};
}

std::string manifest(const ContainerOptions& container, const Launch& launch, const std::string& name,
                     const std::string& caller) {
  Words supervisor = launch.python_args;
  supervisor.back().insert(0, guest::source("pod/receive.py"));
  supervisor.insert(supervisor.begin(), "python3");
  supervisor.push_back(std::to_string(whole_seconds(container.start_timeout)));

  std::map<std::string, std::string> labels{
      {std::string(caller_label), caller},
      {std::string(start_label), std::to_string(unix_time() + whole_seconds(container.start_timeout))},
      {"sidecar.istio.io/inject", "false"}};
  if (!launch.group.empty()) labels.emplace(group_label, launch.group);

  const std::uint32_t user = new_user();
  const long millicpus = std::lround(container.cpus * 1000);
  // Half is reserved: a job spends much of its time waiting for its caller, and a session most of it.
  const Part sandbox{sandbox_container, supervisor, user, container.memory, millicpus / 2, millicpus};
  const Part relay{relay_container, relay_command(container.start_timeout), user + 1, relay_memory, 10, 500};
  const std::string passwd =
      fmt::format("root:x:0:0::/root:/bin/sh\nnobody:x:{}:{}::/tmp/home:/bin/sh\n", user, script_user);
  return fmt::format(fmt::runtime(pod_template), "name"_a = name, "labels"_a = json::to_text(labels),
                     "passwd"_a = json::to_text(passwd), "life"_a = whole_seconds(launch.life),
                     "runtime"_a = json::to_text(json::or_null(container.runtime)),
                     "tmp"_a = in_whole_pages(container.tmp_size),
                     "shm"_a = in_whole_pages(shm_size(container)),
                     "sandbox"_a = container_entry(container.image, sandbox),
                     "relay"_a = container_entry(container.image, relay));
}

}  // namespace husk::engine::kubernetes
