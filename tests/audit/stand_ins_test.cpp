// Which bound values count as known to work on a server that didn't see them.
#include "audit/confirm/stand_ins.hpp"

#include <array>

#include "support/catch.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"
#include "text/strings.hpp"

namespace husk::test {
namespace {

using namespace audit::confirming;

struct Driver {
  std::string name, placeholder, api = "execute";
};

std::optional<std::string> doubt(const Driver& driver, std::string sql, const std::string& literal,
                                 const std::string& type, bool by_rule = true) {
  Call before{.api = driver.api,
              .text = sql,
              .dialect = "postgresql",
              .stand_in_for = driver.name,
              .style = driver.name == "asyncpg" ? "$1" : "%s"};
  Call after = before;
  before.text.replace(sql.find("{}"), 2, literal);
  after.text = sql.replace(sql.find("{}"), 2, driver.placeholder);
  after.bound["1"] = text::split(literal, "'").at(0);
  after.types["1"] = type;
  return doubt_of_server(before, after, by_rule);
}

}  // namespace

TEST_CASE("a bound value counts as known only where a real PostgreSQL has been seen to take it",
          "[confirm]") {
  const std::array<Driver, 4> drivers{
      {{"psycopg2", "%s"}, {"psycopg", "%s"}, {"asyncpg", "$1"}, {"postgresql", "?", "sqlite3 execute"}}};
  int rows = 0;
  for (const std::string& row : lines_of(read_file(in_checkout("tests/audit/postgres/bindings.txt")))) {
    if (row.starts_with('#')) continue;
    const auto part = [&](std::size_t index) {
      return std::string(text::trim(text::split(row, "|").at(index)));
    };
    const std::string sql = row.substr(row.rfind(" | ") + 3);
    for (std::size_t index = 0; index < drivers.size(); ++index) {
      INFO(drivers.at(index).name << ": " << row);
      CHECK(doubt(drivers.at(index), sql, part(1), part(2)).has_value() == (row[index] != '+'));
    }
    ++rows;
  }
  CHECK(rows > 30);
}

TEST_CASE("nothing is known of another server, or of a placeholder that isn't the driver's", "[confirm]") {
  const auto doubt_with = [](const Driver& driver, bool by_rule = true) {
    return doubt(driver, "SELECT 1 FROM t WHERE a LIKE {}", "'a'", "str", by_rule).value_or("");
  };
  CHECK(doubt_with({"", "?"}).empty());
  CHECK_THAT(doubt_with({"pymysql", "%s"}), contains("hasn't been tried"));
  CHECK_THAT(doubt_with({"mssql+pyodbc", "?", "sqlite3 execute"}), contains("hasn't been tried"));
  CHECK_THAT(doubt_with({"postgresql", "?", "sqlite3 execute"}, false), contains("hasn't been tried"));
  CHECK_THAT(doubt_with({"asyncpg", "?"}), contains("doesn't take its placeholders"));
  CHECK_THAT(doubt_with({"asyncpg", "$2"}), contains("doesn't take its placeholders"));
}

}  // namespace husk::test
