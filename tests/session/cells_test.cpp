// Cells behave as a notebook's do.
#include <husk/pool.hpp>

#include <sstream>

#include "support/errors.hpp"
#include "support/leaks.hpp"
#include "support/session.hpp"

namespace husk::test {
namespace {

TEST_CASE("cells keep their variables and give the last expression's value", "[engine][session][portable]") {
  const LeakWatch leaks;
  {
    Session session(session_here({.env = {{"WHO", "me"}}}));
    CHECK(answer(session, "import os\nx = 6") == "exited");
    CHECK(answer(session, "x * 7") == "42");
    CHECK(answer(session, "_ + 1") == "43");
    CHECK(answer(session, "x;  # silenced") == "exited");
    CHECK(answer(session, "'é;'") == "'é;'");
    CHECK(answer(session, "__name__, os.getcwd(), os.environ['WHO']") == "('__main__', '/tmp/work', 'me')");
    CHECK(answer(session, "\xef\xbb\xbfif x:\r\n  y = 1\r\ny\r\n") == "1");
    CHECK(answer(session, "") == "exited");
    CHECK(answer(session, "from __future__ import annotations") == "exited");
    CHECK(answer(session, "def f(a: later): return a\nf.__annotations__") == "{'a': 'later'}");
    CHECK(answer(session, "import inspect, pickle\ninspect.getsource(pickle.loads(pickle.dumps(f)))") ==
          R"('def f(a: later): return a\n')");
    CHECK(answer(session, "class Odd:\n def __repr__(self): return 'a\\tb\\\\n\\n\\0\\udc80'\nOdd()") ==
          std::string_view("a\tb\\n\n\0\\udc80", 13));

    const CellResult cell =
        session.run("import sys\nprint(input())\nprint('e', file=sys.stderr)", {.input = "a\nb\n"});
    CHECK(cell.succeeded());
    CHECK(cell.out == "a\n");
    CHECK(cell.err == "e\n");
    CHECK(answer(session, "input()") == "EOFError: EOF when reading a line");
    CHECK(session.run("print(1); print(2, file=sys.stderr)", {.merge_output = true}).out == "1\n2\n");
    CHECK(session.run("print(2, file=sys.stderr)").err == "2\n");
    CHECK(answer(session, "'forked' if os.fork() == 0 else os.wait()[1]") == "0");
    CHECK(answer(session, "x") == "6");
  }
  CHECK(leaks.found().empty());
}

TEST_CASE("a cell's exception comes with its source and leaves the state", "[engine][session]") {
  Session session(session_here());
  session.run("def half(n):\n    return n / 0");
  const CellResult cell = session.run("kept = 1\nhalf(2)");
  REQUIRE(cell.exception);
  CHECK(cell.exit_code == 1);
  CHECK(cell.state_kept);
  CHECK(cell.exception->name == "ZeroDivisionError");
  CHECK_THAT(cell.exception->traceback,
             contains("last):\n  File \"<cell 2>\", line 2, in <module>\n    half(2)") &&
                 contains("line 2, in half\n    return n / 0") && !contains("hook."));
  CHECK_THAT(session.run("a = (1,\nb c").exception->traceback, contains("SyntaxError") && !contains("hook."));
  CHECK(session.run("exit(3)").exit_code == 3);
  CHECK(answer(session, "input()", {.input = "after exit()"}) == "'after exit()'");
  CHECK(answer(session, "class E(Exception):\n def __str__(self): raise self\nraise E") ==
        "E: <its str() failed>");
  CHECK(answer(session, "def deep(): deep()\ndeep()").starts_with("RecursionError"));
  CHECK(answer(session, "class F(Exception):\n def __getattr__(self, name): raise KeyError\nraise F('a')") ==
        "F: a");
  for (const char* accident : {"sys.stdout = io.TextIOWrapper(sys.stdout.buffer)",
                               "sys.stdout = io.TextIOWrapper(sys.stdout.buffer)",
                               "sys.stdout = io.TextIOWrapper(sys.stdout.detach())"})
    CHECK(session.run(std::string("import io, sys\n") + accident + "\nprint(1)").out == "1\n");
  session.run("import shutil; sys.stdout.close(); shutil.rmtree('/tmp/work')");
  CHECK(session.run("print(open('a', 'w').write('a'))").out == "1\n");
  CHECK(answer(session, "kept") == "1");
  CHECK_THAT(refusal(ErrorKind::invalid_input, [&] { session.run("'\xff'"); }), contains("UTF-8"));
}

TEST_CASE("a cell can await on a loop that the next cell still has", "[engine][session]") {
  Session session(session_here());
  session.run(
      "import asyncio\nqueue = asyncio.Queue() if await asyncio.sleep(0, 1) else None\n"
      "async def later(): return await queue.get() + 1\n"
      "async def start(): return asyncio.ensure_future(later())\ntask = await start()");
  CHECK(answer(session, "asyncio.run(asyncio.sleep(0, 'plain'))") == "'plain'");
  CHECK(answer(session, "await queue.put(1)\nawait task") == "2");
  const CellResult failed = session.run("await asyncio.sleep(0)\n1 / 0");
  CHECK_THAT(failed.exception->traceback, contains("1 / 0") && !contains("base_events"));
  CHECK(session.run("await asyncio.sleep(60)", {.timeout = 200ms}).timed_out());
  CHECK(answer(session, "len(asyncio.all_tasks()) if await asyncio.sleep(0, 1) else 0") == "1");
}

TEST_CASE("display and the last expression give rich forms", "[engine][session]") {
  Session session(session_here());
  const CellResult cell = session.run(R"(
from IPython.display import Markdown, display
from unittest.mock import MagicMock
class Rich:
    def __repr__(self): return "rich"
    def _repr_html_(self): return "<b>rich</b>"
    def _repr_png_(self): return b"\x89PNG", {}
    def _repr_json_(self): return {"a": [1]}
    def _repr_latex_(self): return None
display(1, Markdown("# a"), Rich, MagicMock(name="m", __repr__=lambda _: "mock"))
Rich())");
  CHECK(cell.err.empty());
  CHECK(cell.value == "rich");
  const std::vector<Display> expected{{{"text/plain", "1"}},
                                      {{"text/plain", "# a"}, {"text/markdown", "# a"}},
                                      {{"text/plain", "<class '__main__.Rich'>"}},
                                      {{"text/plain", "mock"}},
                                      {{"text/plain", "rich"},
                                       {"text/html", "<b>rich</b>"},
                                       {"image/png", "iVBORw=="},
                                       {"application/json", R"({"a": [1]})"}}};
  CHECK(cell.displays == expected);
  std::ostringstream json;
  write_json(json, cell);
  CHECK_THAT(json.str(), contains(R"("value": "rich")") && contains(R"({"application/json": {"a": [1]}, )") &&
                             contains(R"("exception": null, "state_kept": true)"));
  CHECK(answer(session, "from IPython import display as a\nimport IPython.display as b\na.HTML is b.HTML") ==
        "True");
  CHECK(answer(session, "import sys; 'IPython' in sys.modules") == "False");
  const CellResult large = session.run("'x' * 20_000_000");
  CHECK(large.succeeded());
  CHECK_THAT(*large.value, contains("characters omitted"));
}

TEST_CASE("shell lines and magics run and Python that resembles them is left alone", "[engine][session]") {
  Session session(session_here());
  CHECK(session.run("%matplotlib inline\nname = 'x'\nfor n in (1, 2):\n  !echo {name}$n \"it's\"").out ==
        "x1 it's\nx2 it's\n");
  CHECK(answer(session, "lines = !printf 'a\\nb' | \\\n cat\nlines") == "['a', 'b']");
  CHECK(session.run("!echo a b | awk '{print $2}'; exit 4").err == "[the command exited with 4]\n");
  CHECK(answer(session, "!true\ntext = '''\n!kept\n%kept'''\n(7\n% 4), text") == R"((3, '\n!kept\n%kept'))");
  CHECK(answer(session, "%%writefile mine.py\nvalue = 5") == "exited");
  CHECK(answer(session, "# why\n%%time\nimport mine\n%time mine.value") == "5");
  CHECK(session.run("%%bash\necho $((2 + 3))").out == "5\n");
  CHECK(answer(session, "%env A=b c\n%mkdir d\n%cd d\n%pwd") == "'/tmp/work/d'");
  CHECK(answer(session, "%env A") == "'b c'");
  CHECK_THAT(answer(session, "%debug"), contains("UsageError: %debug needs IPython"));
  for (const char* line :
       {"pip install no-such", "!pip install -q no-such==1 # why", "%pip install 'no-such>=1'",
        "!python -m pip install -r r.txt no-such", "%conda install no-such"}) {
    CAPTURE(line);
    CHECK_THAT(session.run(line).err, contains("packages come from its image. It lacks no-such, which"));
  }
}

TEST_CASE("a pool gives a session a warm container for good", "[engine][session][threads]") {
  PoolOptions options = PoolOptions::like(here());
  options.size = 1;
  options.preload = {"decimal"};
  options.reuse_containers = GENERATE(false, true);
  std::optional<Pool> pool(std::in_place, options);
  const std::string jobs_container =
      options.reuse_containers ? pool->detonate("import os; print(repr(os.uname()[1]))").out : "";
  pool->wait_until_ready();
  Session session = pool->session({.files = {InputFile::from_memory("a.txt", "a")}});
  CHECK(answer(session, "import os, sys; 'decimal' in sys.modules, os.listdir()") == "(True, ['a.txt'])");
  CHECK(answer(session, "os.uname()[1]") + "\n" != jobs_container);
  CHECK(pool->detonate("import os; print(os.listdir())").out == "['main.py']\n");
  CHECK((pool->counts().started > 1) == !options.reuse_containers);
  CHECK_THAT(refusal(ErrorKind::invalid_input, [&] { pool->session({.memory = MiB(99)}); }),
             contains("a session can't change"));
  pool.reset();
  CHECK(answer(session, "os._exit(0)") == "exited");
  CHECK(answer(session, "import sys; 'decimal' in sys.modules") == "True");
}

TEST_CASE("an observed session reports each cell's own attempts", "[engine][session][observe]") {
  Session session(session_here({.observe = true}));
  const char* const attempt = "import subprocess\nsubprocess.run(['true'])";
  for (int interpreter = 0; interpreter < 2; ++interpreter) {
    const Report first = *session.run(attempt).report;
    CHECK(first.complete());
    REQUIRE(first.events.size() == 1);
    CHECK(first.events[0].category == Category::process_spawn);
    CHECK(first.events[0].line == 2);
    CHECK(session.run("open('a', 'w').close()").report->events.empty());
    CHECK(session.run("while True: open('a').close()", {.timeout = 200ms}).state_kept);
    CHECK_FALSE(session.run("import os; os._exit(0)").state_kept);
  }
  session.exec({{"true"}});
  CHECK_FALSE(session.run("1").report->complete());
}

}  // namespace
}  // namespace husk::test
