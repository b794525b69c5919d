"""Runs a job's program and then its test, in one namespace, and reports to the supervisor.

Plain asserts are judged here, with no import. Any other test goes to hook/test_suite.py, and a job's
call, which takes the place of a test, to hook/call.py.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, TracebackType
    from typing import Any

PATH = "/tmp/test.py"
REPORT = 1001  # Far from the numbers that the program's own files get.
# A name with one of these in it may run tests, end the test, or keep a failure from reaching its top level.
NOT_PLAIN = ("test", "exit", "quit", "thread", "futures", "process", "asyncio", "suppress", "fork")
DEFERRED = 0x2A0  # The flags of a generator or a coroutine, whose call runs none of it.

# Taken now, since a program may replace them.
write, getpid = os.write, os.getpid


def read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()


def is_plain(code: "CodeType", source: bytes) -> bool:
    """Whether reaching its end shows that all its assertions held: asserts, or HumanEval's `check(name)`."""
    parts = [code]
    for part in parts:
        parts += [inner for inner in part.co_consts if isinstance(inner, type(code))]
    defined = [part.co_name for part in parts if not part.co_name.startswith("<")]
    if defined and not (defined == ["check"] and source.rstrip().rpartition(b"\n")[2].startswith(b"check(")):
        return False
    if any(part.co_flags & DEFERRED for part in parts if part.co_name == "check"):
        return False
    names = " ".join(name for part in parts for name in part.co_names).lower()
    if defined and b"assert" not in source:  # It may return its verdict.
        return False
    return not any(word in names for word in NOT_PLAIN) and not any(
        mark in source for mark in (b"except", b"import *", b">>>")
    )


def frames(error: BaseException) -> "list[TracebackType]":
    """Outermost first, and without husk's own."""
    found, entry = [], error.__traceback__
    while entry:
        if not entry.tb_frame.f_code.co_filename.startswith("hook."):
            found.append(entry)
        entry = entry.tb_next
    return found


class Trial:
    """One program under one test or call."""

    path = PATH
    frames = staticmethod(frames)

    def __init__(self, secret: bytes, load: "Callable[[str], Any]", call: str) -> None:
        self._secret = secret
        self._call = call
        self._pid = getpid()
        self.load = load
        self.script = sys.argv[0]
        self.module = sys.modules["__main__"]
        self.name = self._name()
        self.source = b"" if call else read(PATH)
        self.failed = False

    def fail(self, reason: str, state: bytes = b"failed") -> None:
        """The first reason stands. Any thread or fork may call this."""
        if not self.failed:
            self.failed = True
            self._report(state, reason)

    def explain(self, error: BaseException) -> str:
        """Names the error and its place. Its message stays in stderr, since it may hold the answer."""
        name = type(error).__name__
        if isinstance(error, SyntaxError) and error.filename in (self.script, PATH):
            return f"{name} at line {error.lineno} of the {'test' if error.filename == PATH else 'program'}"
        last = {entry.tb_frame.f_code.co_filename: entry for entry in frames(error)}
        entries = [last[path] for path in (self.script, PATH) if path in last]
        where = ", from ".join(self.place(entry.tb_frame.f_code, entry.tb_lineno) for entry in entries)
        return f"{name} at {where}" if where else name

    def place(self, code: "CodeType", line: int) -> str:
        function = "" if code.co_name.startswith("<") else f" ({code.co_name})"
        return f"line {line} of the {'test' if code.co_filename == PATH else 'program'}{function}"

    def show(self, error: BaseException) -> None:
        entry = None
        for outer in reversed(frames(error)):
            outer.tb_next, entry = entry, outer
        sys.excepthook(type(error), error.with_traceback(entry), entry)

    def run(self) -> int:
        """Returns the exit code."""
        try:
            if self._call:
                self.load("call").run(self, self._call)
            else:
                self._run()
        except SystemExit:
            raise  # With no report, the host knows that the test didn't reach its end.
        except BaseException as error:
            # A fork of the program's leaves through here too, and how it ends is the program's business.
            if getpid() == self._pid:
                self.fail(self.explain(error))
            self.show(error)
            return 1
        if self.failed:
            return 1
        if getpid() == self._pid:
            self._report(b"passed", "")
        if not sys.modules["_thread"]._count():
            os.close(REPORT)  # A descriptor that is left open rules out the quick exit.
        return 0

    def _run(self) -> None:
        # PYTHONOPTIMIZE would strip the asserts.
        test = compile(self.source, PATH, "exec", dont_inherit=True, optimize=0)
        suite = None if is_plain(test, self.source) else self.load("test_suite").Suite(self)
        execute = exec
        namespace = self.run_program()
        namespace["__name__"] = "__main__"
        if suite:
            suite.run()
        else:
            execute(test, namespace)

    def run_program(self) -> "dict[str, Any]":
        program = compile(read(self.script), self.script, "exec", dont_inherit=True)
        namespace = vars(self.module)
        loader = sys.modules["_frozen_importlib_external"].SourceFileLoader("__main__", self.script)
        namespace.update(__name__=self.name, __file__=self.script, __cached__=None, __loader__=loader)
        sys.modules[self.name] = self.module
        exec(program, namespace)
        return namespace

    def _name(self) -> str:
        """The name that would import the program, or else the one that multiprocessing knows it by."""
        stem, extension = os.path.splitext(self.script)
        name = os.path.basename(stem)
        taken = name in sys.modules or name in sys.builtin_module_names or os.path.isdir(stem)
        return name if extension == ".py" and "." not in name and not taken else "__mp_main__"

    def _report(self, state: bytes, reason: str) -> None:
        text = reason[:400].replace("\n", " ").encode(errors="replace")
        try:
            write(REPORT, b"\n%s%s %s\n" % (self._secret, state, text))
        except OSError:  # The program closed it. With no report, the job can't pass.
            pass


def arrange(
    secret: bytes, call: str, report: int, load: "Callable[[str], Any]", expect_exit: "Callable[[int], None]"
) -> object:
    """Has CPython call the trial in place of the script, once its start-up is complete.

    Given what this returns as the importer of the script's path, it puts that path on sys.path and calls
    into `runpy`.
    """
    os.dup2(report, REPORT, inheritable=False)
    if not call:
        os.rename("/tmp/work/.husk-test.py", PATH)
    trial = Trial(secret, load, call)
    real_runpy = sys.modules.get("runpy")

    def take_over(*_: object) -> None:
        del sys.modules["runpy"]
        if real_runpy:
            sys.modules["runpy"] = real_runpy
        sys.path_importer_cache.pop(sys.path[0])
        sys.path[:1] = [] if getattr(sys.flags, "safe_path", False) else [os.path.dirname(trial.script)]
        code = trial.run()
        expect_exit(code)
        if code:
            raise SystemExit(code)

    stand_in: Any = type(sys)("runpy")
    stand_in._run_module_as_main = take_over
    sys.modules["runpy"] = stand_in
    return stand_in
