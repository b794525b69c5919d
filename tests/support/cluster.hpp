// The cluster of `./dev kubernetes`, for the tests that run with HUSK_ENGINE=kubernetes.
#pragma once

#include "process/run.hpp"
#include "support/environment.hpp"
#include "support/temp_folder.hpp"

namespace husk::test {

/// Starts kubectl with husk's own account and namespace.
std::unique_ptr<process::Child> start_kubectl(const std::vector<std::string>& args);

/// Runs that, and throws unless it succeeds. Returns its stdout, trimmed.
std::string kubectl_says(const std::vector<std::string>& args, std::string input = {});

/// The same as the cluster's administrator, whose configuration HUSK_TEST_ADMIN names.
std::string admin_says(std::vector<std::string> args, std::string input = {});

/// A pod that isn't a sandbox, and runs this Python. `labels` is JSON, and `more` goes in its specification.
void create_plain_pod(const std::string& name, std::string_view labels, std::string_view code,
                      std::string_view more = "");

bool pod_exists(const std::string& name);

/// Puts a `kubectl` at the front of PATH. It notes each call, edits the manifest of each pod with sed as an
/// admission webhook might, runs a piece of bash that may exit, and then becomes the real one.
class KubectlWrapper {
 public:
  explicit KubectlWrapper(const std::string& sed = "", const std::string& bash = "");

  /// For each call with this verb, in their order: the time in seconds, the process id, and the arguments.
  [[nodiscard]] std::vector<std::vector<std::string>> calls(std::string_view verb) const;

 private:
  TempFolder folder_;
  ScopedVariable path_;
};

}  // namespace husk::test
