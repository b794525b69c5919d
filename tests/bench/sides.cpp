#include <algorithm>
#include <cmath>
#include <fstream>

#include "bench/bench.hpp"

namespace husk::bench {

Words unsandboxed(const Setup& setup, const std::string& script) {
  return {setup.folder + "/bare/bin/python", script};
}

Words in_bubblewrap(const Setup& setup, const std::string& script) {
  Words argv{"bwrap", "--unshare-all", "--die-with-parent", "--proc", "/proc",
             "--dev", "/dev",          "--tmpfs",           "/tmp"};
  for (const std::string& folder : Words{"/usr", "/lib", "/lib64", setup.folder})
    argv.insert(argv.end(), {"--ro-bind-try", folder, folder});
  for (const std::string& word : unsandboxed(setup, script)) argv.push_back(word);
  return argv;
}

Words plain_recipe(const Words& extra, const Words& command) {
  Words argv{"docker",         "run",
             "--rm",           "-i",
             "--network=none", "--user=65534:65534",
             "--read-only",    "--tmpfs=/tmp:size=64m",
             "--cap-drop=ALL", "--security-opt=no-new-privileges",
             "--cpus=1",       "--memory=256m",
             "--pids-limit=64"};
  argv.insert(argv.end(), extra.begin(), extra.end());
  argv.emplace_back(default_image);
  argv.insert(argv.end(), command.begin(), command.end());
  return argv;
}

std::string output_of(const Words& argv, const std::string& input) {
  const auto finished = process::run({argv}, {.timeout = 10min, .input = process::input_of(input)});
  if (!finished.ok()) throw std::runtime_error(argv[0] + " failed: " + finished.err);
  return finished.out;
}

std::string output_of(const Result& result) {
  if (!result.succeeded()) throw std::runtime_error("a job failed: " + result.err);
  return result.out;
}

std::string saved(const std::string& path, const std::string& code) {
  std::ofstream(path) << code;
  return path;
}

double seconds_for(const std::function<void()>& work) {
  const auto start = process::Clock::now();
  work();
  return Seconds(process::Clock::now() - start).count();
}

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values.at(static_cast<std::size_t>(std::lround(share * static_cast<double>(values.size() - 1))));
}

}  // namespace husk::bench
