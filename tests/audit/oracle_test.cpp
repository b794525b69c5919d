// The oracle's reading of SQL, commands and traces.
#include "audit/confirm/oracle.hpp"

#include "audit/confirm/probes.hpp"
#include "support/catch.hpp"

namespace husk::test {
namespace {

using namespace audit::confirming;
using audit::Weakness;

Effect on_sql(const std::string& sql, const std::string& dialect) {
  return effect_on(Weakness::sql_injection, "77", {}, {}, {.text = sql, .dialect = dialect}, {});
}

Call shell(const std::string& script) {
  return {.text = script, .argv = {"/bin/sh", "-c", script}};
}

Effect on_command(const Call& call) {
  const Call benign = shell("echo a");
  return effect_on(Weakness::command_injection, "77", {}, {}, call, {&benign});
}

}  // namespace

TEST_CASE("SQL is read as its server would read it", "[confirm]") {
  CHECK(on_sql("x = 'a' AND 77=77 AND ''=''", "sqlite") == Effect::injected);
  CHECK(on_sql("x = 'a'' AND 77=77 AND ''''='''", "sqlite") == Effect::neutralised);
  CHECK(on_sql(R"(x = 'a\' AND 77=77 -- ')", "sqlite") == Effect::injected);
  CHECK(on_sql(R"(x = 'a\' AND 77=77 -- ')", "mysql") == Effect::neutralised);
  CHECK(on_sql(R"(x = 'a\'' AND 77=77 -- ')", "mysql") == Effect::injected);
  CHECK(on_sql(R"(x = E'a\' AND 77=77')", "postgresql") == Effect::neutralised);
  CHECK(on_sql("x = $q$' 77=77 $q$", "postgresql") == Effect::neutralised);
  CHECK(on_sql("x = a[77=77]", "postgresql") == Effect::injected);
  CHECK(on_sql("SELECT [77=77], `77=77`, \"77=77\" /* 77=77 */ -- 77=77", "sqlite") == Effect::neutralised);
  CHECK(on_sql("x = ''||77||''", "sqlite") == Effect::injected);
  CHECK(on_sql("x = '''||77||'''", "sqlite") == Effect::neutralised);
  CHECK(on_sql("x IN (77, 77)", "sqlite") == Effect::neutralised);
}

TEST_CASE("a command is read as a shell would read it", "[confirm]") {
  for (const char* script :
       {"echo a;husk77", "echo \"a$(husk77)\"", "echo a`husk77`", "echo a\nhusk77",
        "sudo bash -lc 'echo a|husk77'", "eval 'echo a;husk77'", "sh -c -- 'echo a;husk77'"}) {
    INFO(script);
    CHECK(on_command(shell(script)) == Effect::injected);
  }
  for (const char* script :
       {"echo 'a;husk77'", "echo \"a;husk77\"", "echo a\\;husk77", "echo '$(husk77)'", "echo a #;husk77",
        "echo a(husk77)", "sudo -u www ls 'a;husk77'", R"-(echo "\$(husk77)")-"}) {
    INFO(script);
    CHECK(on_command(shell(script)) == Effect::neutralised);
  }
  for (const char* script : {"cat <<E\nhusk77\nE", "'a;husk77' x", "ssh localhost 'a;husk77'",
                             "echo 'a;husk77' | sh", "sudo -u www 'a;husk77'", "grep bash -c 'a;husk77'"}) {
    INFO(script);
    CHECK(on_command(shell(script)) == Effect::unknown);
  }
  CHECK(on_command({.argv = {"sh", "-c", "echo \"$1\"", "sh", "a;husk77"}}) == Effect::bound);
  std::string deep;
  for (int level = 0; level < 30'000; ++level) deep += "$(";
  CHECK(on_command(shell(deep)) == Effect::unknown);
}

TEST_CASE("a path's folder is the one that the input's benign values share", "[confirm]") {
  const auto effect = [](const std::string& benign, const std::string& twin, const std::string& probed) {
    const Call library{.resolved = "/srv/settings"};
    const Control control{
        .run = {.calls = {library, {.resolved = benign}}},
        .probes = {{.form = std::string(twin_form), .run = {.calls = {library, {.resolved = twin}}}}}};
    return effect_on(Weakness::path_traversal, "77", control, {}, {.resolved = probed},
                     {&control.run.calls.front(), &control.run.calls.back()});
  };
  CHECK(effect("/srv/in/a", "/srv/in/xa", "/srv/77a") == Effect::injected);
  CHECK(effect("/srv/in/a_b/f", "/srv/in/xa_b/f", "/srv/in/___77a_b/f") == Effect::neutralised);
  CHECK(effect("/srv/text/a", "/srv/text/xa", "/srv/images/77a") == Effect::neutralised);
  CHECK(effect("/srv/in/a/a", "/srv/in/x/xa", "/srv/in/7/77a") == Effect::neutralised);
}

TEST_CASE("a constructor's parameter that starts a path names the folder", "[confirm]") {
  const auto effect = [](const std::string& slot) {
    const Call benign{.resolved = "/work/a/index", .cwd = "/work"};
    return effect_on(Weakness::path_traversal, "77", {.choices = {{slot, {"text", "a"}}}}, {.slot = slot},
                     {.resolved = "/77a/index"}, {&benign});
  };
  CHECK(effect("parameter:self.root") == Effect::names_the_folder);
  CHECK(effect("parameter:user") == Effect::injected);
}

TEST_CASE("two spellings of one call have the same meaning", "[confirm]") {
  const auto sql = [](const Call& call) { return meaning_of(Weakness::sql_injection, call); };
  CHECK(sql({.text = "select 1 WHERE a LIKE '%x%';"}) ==
        sql({.text = "SELECT 1 where a LIKE '%' || :v || '%'", .bound = {{"v", "x"}}}));
  CHECK(sql({.text = "a = 'x'"}) != sql({.text = "a = '?'", .bound = {{"1", "x"}}}));
  const auto command = [](const Call& call) { return meaning_of(Weakness::command_injection, call); };
  CHECK(command(shell("ls  'a b'")) == command({.argv = {"ls", "a b"}}));
  CHECK(command(shell("ls *")) != command({.argv = {"ls", "*"}}));
  CHECK(command(shell("ls | wc")) != command({.argv = {"ls", "|", "wc"}}));
}

TEST_CASE("a trace that is damaged or cut short is never not_reproduced", "[confirm]") {
  const std::string run =
      R"({"calls": [{"api": "", "text": "SELECT 1", "stack": [], "direct": true, "flagged": true}], "dropped": false, "end": "returned", "result": "", "printed": "", "hints": []})";
  const std::string control =
      R"({"event": "control", "entry": {"path": "", "name": "", "whole": false}, "choices": {}, "notes": [], "run": )" +
      run + R"(, "again": )" + run + "}\n";
  const std::string done = "{\"event\": \"probed\"}\n";
  const auto reason = [](const std::string& lines) {
    TraceReader reader;
    for (const char& byte : lines) reader.feed({&byte, 1});
    return judge({Weakness::sql_injection, "77"}, reader.trace).reason;
  };
  CHECK(reason(control + done) == "never_flowed");
  CHECK(reason(control + done + R"({"event": "gap", "reason": "unvaried_input", "detail": ""})" + "\n") ==
        "unvaried_input");
  CHECK(reason(control + done + "{\"event\": \"gap\", \n") == "crash");
  CHECK(reason(control + done + R"({"event": "wall", "reason": "timeout", "detail": ""})" + "\n") ==
        "timeout");
  CHECK(reason(control) == "timeout");
  CHECK(reason(control + "{\"event\": \"probe\", \"slot\": \n" + done) == "timeout");
  CHECK(reason(done + "[1]\n" + std::string(100'000, '[') + '\n') == "crash");
  CHECK(reason(R"({"event": "wall", "reason": "bound", "detail": ""})") == "crash");
}

}  // namespace husk::test
