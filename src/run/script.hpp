#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace husk::run {

inline constexpr std::string_view default_script_name = "main.py";

/// Source that CPython can be given as it is. The functions that make one throw invalid_input.
struct Script {
  std::string name;
  std::string code;
};

Script script_from_code(std::string_view code);
Script script_from_file(const std::filesystem::path& path);

/// Such a file is meant as a script, and script_from_file() refuses it.
bool is_notebook_name(std::string_view path);

/// The hidden file in which a test goes in.
inline constexpr std::string_view test_name = ".husk-test.py";

/// Throws invalid_input for a test that CPython can't be given.
void check_test(std::string_view test);

/// Reads a descriptor to its end, but no further than is needed to see that it is too large.
std::string read_source(int fd, std::string_view what);

}  // namespace husk::run
