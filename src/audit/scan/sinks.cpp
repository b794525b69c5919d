#include "audit/scan/sinks.hpp"

#include <husk/error.hpp>

#include <algorithm>

#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::audit {
namespace {

bool is_identifier(std::string_view word) {
  return !word.empty() && (word[0] < '0' || word[0] > '9') &&
         std::ranges::all_of(word, [](unsigned char byte) {
           return byte > 127 || byte == '_' || (byte >= '0' && byte <= '9') ||
                  ((byte | 32U) >= 'a' && (byte | 32U) <= 'z');
         });
}

Sink parse_sink(std::string_view spec, const std::vector<std::string_view>& usual_keywords) {
  const std::vector<std::string_view> parts = text::split(spec, ":");
  const std::string_view dotted = parts.empty() ? "" : parts[0];
  Sink sink{.name = dotted.substr(dotted.rfind('.') + 1),
            .position = parts.size() > 1 ? -1 : 0,
            .evidence = Sink::Name::given};
  bool valid = is_identifier(sink.name) && !spec.starts_with(':') && !spec.ends_with(':');
  for (std::size_t index = 1; index < parts.size(); ++index) {
    if (const auto position = text::to_integer<int>(parts[index]); position && index == 1 && *position >= 0) {
      sink.position = *position;
    } else {
      valid &= is_identifier(parts[index]);
      sink.keywords.push_back(parts[index]);
    }
  }
  if (!valid) {
    throw Error(ErrorKind::invalid_input,
                term("sinks") + " " + text::quote(spec) +
                    " isn't NAME[:POSITION][:KEYWORD]: write it like run_query:1:sql");
  }
  if (sink.keywords.empty()) sink.keywords = usual_keywords;
  return sink;
}

}  // namespace

std::vector<Sink> sink_table(const std::vector<std::string>& extra) {
  using enum Sink::Name;
  const std::vector<std::string_view> usual{"sql",  "query",   "operation",  "statement",
                                            "stmt", "command", "sql_script", "sqltext"};
  std::vector<Sink> table{
      // DB-API
      {"execute", 0, usual, common},
      {"executemany", 0, usual},
      {"executescript", 0, usual},
      {"callproc", 0, {"procname"}},
      // Django
      {"raw", 0, {"raw_query", "sql"}, common},
      {"RawSQL", 0, {"sql"}},
      {"Func", -1, {"template"}, fragment, "django"},
      {"Func", -1, {"function"}, fragment, "django"},
      {"extra", 0, {"select"}, common},
      {"extra", 1, {"where"}, common},
      {"extra", 3, {"tables"}, common},
      {"extra", 4, {"order_by"}, common},
      // SQLAlchemy
      {.name = "text", .keywords = {"text"}, .evidence = common, .most_arguments = 1},
      {"literal_column", 0, {"text"}},
      {"DDL", 0, {"statement"}},
      {"exec_driver_sql", 0, {"statement"}},
      {"scalar", 0, {"statement"}, vague},
      {"scalars", 0, {"statement"}, vague},
      {"stream_scalars", 0, {"statement"}},
      {"extract", 0, {"field"}, fragment, "sqlalchemy"},
      // psycopg
      {"mogrify", 0, usual},
      {"copy_expert", 0, {"sql"}},
      {"execute_batch", 1, {"sql"}},
      {"execute_values", 1, {"sql"}},
      {"execute_values", 3, {"template"}},
      {"copy", 0, {"statement"}, ambiguous},
      {"stream", 0, usual, ambiguous},
      {"AsIs", 0, {}, fragment},
      // asyncpg
      {"fetch", 0, {"query"}, common},
      {"fetchrow", 0, {"query"}},
      {"fetchval", 0, {"query"}},
      {.name = "fetchmany", .keywords = {"query"}, .evidence = common, .fewest_arguments = 2},
      {"fetchmany", 0, {"query"}, ambiguous},
      {"copy_from_query", 0, {"query"}},
      {"copy_to_table", -1, {"where"}, fragment},
      {"copy_records_to_table", -1, {"where"}, fragment},
      {"prepare", 0, usual, ambiguous},
      {"cursor", 0, {"query"}, ambiguous},
      // aiosqlite
      {"execute_fetchall", 0, {"sql"}},
      {"execute_insert", 0, {"sql"}},
      // databases
      {"execute_many", 0, usual, common},
      {"fetch_all", 0, {"query"}, common},
      {"fetch_one", 0, {"query"}, common},
      {"fetch_val", 0, {"query"}},
      {"iterate", 0, {"query"}, ambiguous},
      // pg8000
      {"run", 0, {"sql"}, ambiguous},
      // MySQL's drivers, BigQuery, DuckDB and Spark
      {"query", 0, usual, ambiguous},
      {"cmd_query", 0, usual},
      {"query_and_wait", 0, {"query"}},
      {"sql", 0, {"query", "sqlQuery"}, vague},
      {"from_query", 0, {"query"}, ambiguous},
      // pandas and Polars
      {"read_sql", 0, {"sql"}},
      {"read_sql_query", 0, {"sql"}},
      {"read_sql_table", 0, {"table_name"}},
      {"read_gbq", 0, {"query", "query_or_table"}},
      {"read_database", 0, {"query"}, common},
      {"read_database_uri", 0, {"query"}},
      // peewee
      {"execute_sql", 0, {"sql"}, common},
      {"SQL", 0, {"sql"}, telling, "peewee"},
      // Tortoise
      {"execute_query", 0, usual, common},
      {"execute_query_dict", 0, {"query"}},
      {"execute_script", 0, {"query"}, ambiguous},
  };
  for (const std::string& spec : extra) table.push_back(parse_sink(spec, usual));
  return table;
}

}  // namespace husk::audit
