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

/// Without the BOM and the carriage returns of a file from Windows, which the program would read as data.
std::string read(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("can't read " + path.string());
  std::ostringstream content;
  content << file.rdbuf();
  std::string text = content.str();
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  std::erase(text, '\r');
  return text;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: grade PROGRAM CASES");
  std::set<fs::path> inputs;
  for (const auto& entry : fs::directory_iterator(argv[2])) {
    if (entry.path().extension() == ".in") inputs.insert(entry.path());
  }
  if (inputs.empty()) throw std::invalid_argument("the folder has no NAME.in");

  husk::BatchJob job{.script = argv[1], .timeout = std::chrono::seconds(5)};
  for (const fs::path& input : inputs) {
    // The expected output stays on the host, so the program can't look it up.
    job.cases.push_back({.id = input.stem().string(),
                         .input = read(input),
                         .expect_stdout = read(fs::path(input).replace_extension(".out"))});
  }
  husk::Pool pool({.size = 1, .expected_jobs = 1});
  const husk::Verdict verdict = husk::Judge(pool).run(job);

  int passed = 0;
  for (const husk::CaseResult& one : verdict.cases) {
    std::cout << one.id << ": " << (one.passed == true ? "ok" : one.reason) << '\n';
    if (one.passed == true) ++passed;
  }
  std::cout << passed << " of " << verdict.cases.size() << '\n';
  return verdict.passed ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
