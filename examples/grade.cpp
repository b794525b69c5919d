// Grades one program on many inputs. The folder holds a NAME.in and a NAME.out for each case.
//
//   grade solution.py cases/
#include <husk/husk.hpp>

#include <fstream>
#include <iostream>
#include <set>
#include <sstream>

namespace fs = std::filesystem;

namespace {

std::string read(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("can't read " + path.string());
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

void print_mark(const husk::JobResult& job) {
  std::cout << job.id << ": " << (job.error ? job.error->what() : job.passed ? "ok" : job.reason) << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: grade PROGRAM CASES");
  std::set<fs::path> inputs;
  for (const auto& entry : fs::directory_iterator(argv[2])) {
    if (entry.path().extension() == ".in") inputs.insert(entry.path());
  }
  if (inputs.empty()) throw std::invalid_argument("the folder has no NAME.in");

  std::vector<husk::BatchJob> jobs;
  jobs.reserve(inputs.size());
  for (const fs::path& input : inputs) {
    // The expected output stays on the host, so the program can't look it up.
    jobs.push_back({.id = input.stem().string(),
                    .script = argv[1],
                    .input = read(input),
                    .expect_stdout = read(fs::path(input).replace_extension(".out"))});
  }
  // All runs are one author's, so they can share containers. Give each author a batch of their own.
  const husk::BatchSummary summary = husk::run_batch(
      jobs,
      {.each = {.timeout = std::chrono::seconds(5)}, .reuse_containers = true, .on_result = print_mark});
  if (summary.errors > 0) throw std::runtime_error("no grade: some cases couldn't be run");
  std::cout << summary.passed << " of " << summary.total << '\n';
  return summary.all_passed() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
