// Real work with real packages, in the image that `./dev test` builds.
#include <fmt/format.h>

#include "support/catch.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"

namespace husk::test {
namespace {

constexpr const char* data_image = "husk-test-data";
constexpr std::string_view png = "\x89PNG\r\n";

std::string sales(int rows) {
  std::string csv = "date,region,amount\n";
  for (int row = 0; row < rows; ++row)
    csv += fmt::format("2024-{:02}-{:02},r{},1.5\n", row % 12 + 1, row % 28 + 1, row % 5);
  return csv;
}

TEST_CASE("the chart example reads 100000 rows under the default memory limit", "[engine]") {
  const TempFolder folder;
  const auto finished =
      run_cli({"run", in_checkout("examples/chart.py"), "--image", data_image, "--timeout=60", "--file",
               folder.write("sales.csv", sales(100'000)), "--out", folder.path()});
  CHECK(finished.err.empty());
  CHECK(finished.out == "100,000 rows, 12 months, total 150,000.00\n");
  CHECK(read_file(folder.path() / "chart.png").starts_with(png));
}

TEST_CASE("the C++ example gets a PNG back", "[engine]") {
  const TempFolder folder;
  const auto finished = process::run({{HUSK_EXAMPLES "/chart", data_image, in_checkout("examples/chart.py"),
                                       folder.write("in.csv", sales(100)), folder.path() / "out.png"}},
                                     {.timeout = 90s});
  INFO(finished.err);
  REQUIRE(finished.ok());
  CHECK(read_file(folder.path() / "out.png").starts_with(png));
}

TEST_CASE("show leaves a PNG for each figure and the font cache is ready", "[engine]") {
  const Result result = run_code(R"(
import logging, matplotlib
logging.basicConfig(level=logging.INFO)  # Building the cache is logged.
matplotlib.use("Agg")
import matplotlib.pyplot as plt
for size in (2, 3):
    plt.plot(range(size))
    plt.show()
print(plt.get_fignums())
)",
                                 {.timeout = 60s, .image = data_image, .collect_files = true});
  CHECK(result.err.empty());
  CHECK(result.out == "[]\n");
  REQUIRE(result.files.size() == 2);
  CHECK(result.files[1].path == "figure-2.png");
  CHECK(result.files[1].content.starts_with(png));
}

TEST_CASE("a pytest project of several files runs through --file", "[engine]") {
  const TempFolder folder;
  folder.write("shop/__init__.py", "");
  folder.write("shop/price.py", "def total(items): return sum(items)");
  folder.write("tests/conftest.py", "import pytest\n@pytest.fixture\ndef items(): return [1, 2]");
  folder.write("tests/test_price.py",
               "from shop.price import total\ndef test_a(items): assert total(items) == 3\ndef "
               "test_b(tmp_path): assert total([]) == 1");
  const auto finished =
      run_cli({"run", "-c", "import pytest; raise SystemExit(pytest.main(['-q']))", "--image", data_image,
               "--timeout=60", "--file", folder.path().string() + ":."});
  CHECK(finished.status == 1);
  CHECK_THAT(finished.out, contains("1 failed, 1 passed"));
}

}  // namespace
}  // namespace husk::test
