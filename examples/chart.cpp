// Sends a CSV file into the sandbox, and gets a PNG back.
//
//   chart IMAGE chart.py sales.csv chart.png
#include <husk/husk.hpp>

#include <fstream>
#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 5) throw std::invalid_argument("usage: chart IMAGE SCRIPT CSV PNG");
  const husk::Result result =
      husk::detonate_file(argv[2], {.timeout = std::chrono::seconds(60),
                                    .image = argv[1],
                                    .files = {husk::InputFile::from_path(argv[3], "sales.csv")},
                                    .collect_files = true});
  for (const husk::OutputFile& file : result.files) {
    if (file.path == "chart.png") return std::ofstream(argv[4], std::ios::binary) << file.content ? 0 : 1;
  }
  std::cerr << "no chart; the outcome was " << to_string(result.outcome) << '\n';
  return 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
