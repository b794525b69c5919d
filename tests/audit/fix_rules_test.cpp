// What the rules of --fix make of each shape in fix_rules/, with one container for each class.
#include <fmt/format.h>

#include "audit/confirm/harness.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"
#include "text/strings.hpp"

namespace husk::test {
namespace {

using namespace audit::confirming;
using audit::Weakness;

struct Shape {
  std::string title{}, before{}, after{};
  int sink_line = 0;
};

/// Each is a title after "== ", and code with a diff's signs. The sink is in the last line, or is marked.
std::vector<Shape> read_shapes(const std::string& name) {
  std::vector<Shape> shapes;
  int count = 0;
  for (const std::string& line : lines_of(read_file(in_checkout("tests/audit/fix_rules/" + name)))) {
    if (line.starts_with("== ")) {
      shapes.push_back({line.substr(3)});
      count = 0;
      continue;
    }
    Shape& shape = shapes.back();
    const std::string code = line == "\n" ? line : line.substr(1);
    if (line[0] != '-') shape.after += code;
    if (line[0] == '+') continue;
    if (!text::contains(shape.before, "# Here.")) shape.sink_line = ++count;
    shape.before += code;
  }
  return shapes;
}

/// A title may start with the server. SQLite may stand in for that.
Call call_in(const Shape& shape, const std::string& path) {
  const std::string server = shape.title.substr(0, shape.title.find(':'));
  const bool is_real = server == "mysql" || server == "postgresql";
  const std::string other = server == "stand-in" ? "postgresql" : "sqlite";
  return {.stack = {{path, shape.sink_line, "f"}},
          .dialect = is_real ? server : other,
          .style = is_real ? "%s" : "?"};
}

void check_shapes(const std::string& name, Weakness weakness) {
  const TempFolder folder;
  const auto root = repo_root(folder.path());
  const std::vector<Shape> shapes = read_shapes(name);
  std::vector<Call> calls;
  for (const Shape& shape : shapes) {
    const std::string path = fmt::format("{}.py", calls.size());
    folder.write(path, shape.before);
    calls.push_back(call_in(shape, path));
  }
  const Harness harness(root, {.sandbox = here(audit::ConfirmOptions().sandbox)});
  const audit::Patch patch = harness.propose({.weakness = weakness}, calls);
  INFO(patch.reason);
  const Changes changes = parse_diff(root, patch.diff);
  for (std::size_t index = 0; index < shapes.size(); ++index) {
    const Shape& shape = shapes[index];
    const auto change = changes.find(calls[index].stack[0].path);
    INFO(shape.title);
    CHECK((change == changes.end() ? shape.before : change->second.patched()) == shape.after);
  }
}

}  // namespace

TEST_CASE("the rules bind SQL's values only where that keeps their meaning", "[engine][confirm]") {
  check_shapes("sql.txt", Weakness::sql_injection);
}

TEST_CASE("the rules quote a command's values, and leave its syntax", "[engine][confirm]") {
  check_shapes("commands.txt", Weakness::command_injection);
}

TEST_CASE("the rules check a path where it is built", "[engine][confirm]") {
  check_shapes("paths.txt", Weakness::path_traversal);
}

}  // namespace husk::test
