"""Runs a session's cells in one namespace, and says what they showed. This is the cells' own process.

A message is a line of fields with tabs between them, of which the last is "end". A NUL ends a cell.
src/session/shown.cpp reads them.
"""

import _thread
import ast
import io
import linecache
import os
import sys
import traceback

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    import socket
    from collections.abc import Callable
    from types import CodeType, TracebackType
    from typing import Any, NoReturn
else:  # The public modules take milliseconds.
    import _signal as signal
    import _socket as socket

CONTROL, MESSAGES, STDERR = 1001, 1002, 1003  # Far from the numbers that the cells' own files get.
COROUTINE = 0x80
FUTURE_FLAGS = 0x1000000  # Of those that a cell can import, only `annotations` does anything.
MAPPED_READ_ONLY = (1, 3)


def field(text: str) -> bytes:
    data = text.encode("utf-8", "backslashreplace").replace(b"\\", b"\\\\")
    return data.replace(b"\t", b"\\t").replace(b"\n", b"\\n").replace(b"\0", b"\\0")


def shortened(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    half = most // 2
    return f"{text[:half]}\n[... {len(text) - 2 * half} characters omitted ...]\n{text[len(text) - half :]}"


def without_husk(step: "TracebackType | None") -> "TracebackType | None":
    kept = []
    while step:
        if not step.tb_frame.f_code.co_filename.startswith("hook."):
            kept.append(step)
        step = step.tb_next
    for one in reversed(kept):
        step = type(one)(step, one.tb_frame, one.tb_lasti, one.tb_lineno or 0)
    return step


class Kernel:
    def __init__(self, load: "Callable[[str], Any]", audit: "Any") -> None:
        self._load = load
        self._audit = audit
        self._pid = os.getpid()
        self._namespace = vars(sys.modules["__main__"])
        self._flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        self._count = 0
        self._name = ""
        self._defined = False  # The cell has made a function, so a later traceback may need its source.
        self._running = False
        self._writing = _thread.RLock()
        self._stdin: object = sys.stdin
        self._outputs: set[object] = set()
        self._work = os.getcwd()
        self._loop: Any = None
        self._mapped: set[str] = set()
        self.room = 0  # Bytes that the cell's messages may still take.
        self._longest = 0
        self._plots = load("plots")
        self._displays = load("displays")
        self._displays.connect(self.show, self._plots)
        self._plots.show_in(self)
        sys.addaudithook(self._note_mapping)

    def serve(self) -> "NoReturn":
        control = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, CONTROL)
        signal.signal(signal.SIGINT, self._interrupt)
        self._write(b"\0")
        while True:
            try:
                request, ((_, _, rights),), _, _ = control.recvmsg(32, socket.CMSG_SPACE(8))
            except BaseException as error:  # A cell's signal handler can raise anything at any time.
                if without_husk(error.__traceback__):
                    continue
                raise
            ending = self._take_cell(request, *memoryview(rights).cast("i"))
            if os.getpid() != self._pid:  # A fork that ran off the cell's end.
                os._exit(0)
            self._write(ending + b"\0")

    def _interrupt(self, *_: object) -> None:
        if self._running:
            raise KeyboardInterrupt

    def _take_cell(self, request: bytes, stdin: int, code: int) -> bytes:
        merge, self.room = request[:1] == b"1", int(request[1:])
        self._longest = self.room // 16  # In characters, of which each can take four bytes.
        with open(code, "rb", 0) as file:
            source = file.read().decode("utf-8-sig").replace("\r\n", "\n")
        self._read_from(stdin)
        self._attempt(self._mend)
        if merge:
            os.dup2(2, STDERR, inheritable=False)
            os.dup2(1, 2)
        failure = self._attempt(self._run, source)
        drawing = self._attempt(self._plots.end_cell)
        self._attempt(self._tidy)
        if not self._defined:
            linecache.cache.pop(self._name, None)
        if merge:
            os.dup2(STDERR, 2)
        return failure or drawing or b"\nexit\t0\tend\n"

    def _read_from(self, stdin: int) -> None:
        if stdin:
            os.dup2(stdin, 0)
            os.close(stdin)
        if sys.stdin is self._stdin:
            sys.stdin = self._stdin = open(0, encoding="utf-8", errors="surrogateescape", closefd=False)  # noqa: SIM115

    def _mend(self) -> None:
        """What the last cell has broken by accident would fail every later one."""
        for fd, name in ((1, "stdout"), (2, "stderr")):
            stream = getattr(sys, name)
            if isinstance(stream, io.TextIOWrapper):
                try:
                    stream.flush()
                    # Once collected, it would close the buffer that its successor wraps.
                    if getattr(stream, "name", None) in (fd, f"<{name}>"):
                        self._outputs.add(stream)
                except ValueError:
                    raw = io.FileIO(fd, "w", closefd=False)
                    setattr(sys, name, io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True))
        try:
            os.getcwd()
        except FileNotFoundError:
            os.makedirs(self._work, exist_ok=True)
            os.chdir(self._work)

    def _attempt(self, step: "Callable[..., object]", *args: object) -> bytes:
        """The messages for its failure, if it fails."""
        try:
            try:
                signal.signal(signal.SIGINT, self._interrupt)
                self._running = True
                step(*args)
            finally:
                self._running = False
        except BaseException as error:
            self._running = False
            return self._describe(error)
        return b""

    def _describe(self, error: BaseException) -> bytes:
        code = 1
        if isinstance(error, SystemExit) and isinstance(error.code, (int, type(None))):
            code = (error.code or 0) & 0xFF
        error.__traceback__ = without_husk(error.__traceback__)
        try:
            message = str(error)
        except BaseException:
            message = "<its str() failed>"
        try:
            told = "".join(traceback.format_exception(type(error), error, error.__traceback__))
        except BaseException:  # That reads attributes of the cell's own class.
            told = "".join(traceback.format_tb(error.__traceback__)) + f"{type(error).__name__}: {message}\n"
        texts = (shortened(text, self._longest // 2) for text in (type(error).__name__, message, told))
        return b"\nexception\t%s\tend\nexit\t%d\tend\n" % (b"\t".join(map(field, texts)), code)

    def _run(self, source: str) -> None:
        self._count += 1
        name = self._name = f"<cell {self._count}>"
        self._defined = False
        linecache.cache[name] = len(source), None, [line + "\n" for line in source.split("\n")], name
        if self._audit:
            self._audit.SCRIPT = name
        tree = self._parse(source, name)
        last = tree.body[-1] if tree.body else None
        if not isinstance(last, ast.Expr) or self._is_silenced(source, last):
            self._execute(compile(tree, name, "exec", self._flags, True))
            return
        tree.body.pop()
        body = compile(tree, name, "exec", self._flags, True)
        expression = compile(ast.Expression(last.value), name, "eval", self._flags, True)
        self._execute(body)
        value = self._execute(expression)
        if value is not None:
            self._namespace["_"] = value
            self._show_value(value)

    def _parse(self, source: str, name: str) -> "Any":
        def parse(text: str) -> "Any":
            return compile(text, name, "exec", self._flags | ast.PyCF_ONLY_AST, True)

        try:
            tree = parse(source)
        except SyntaxError:
            tree = None
        if tree is None:
            tree = self._load("magics").parse(source, parse)
        if "IPython" in source:
            self._displays.stand_in_for_ipython(tree)
        return tree

    @staticmethod
    def _is_silenced(source: str, last: ast.Expr) -> bool:
        if ";" not in source:
            return False
        line = source.split("\n")[(last.end_lineno or 1) - 1 :][:1]
        return "".join(line).encode()[last.end_col_offset :].lstrip().startswith(b";")

    def _execute(self, code: "CodeType") -> object:
        self._flags |= code.co_flags & FUTURE_FLAGS
        self._defined |= any(isinstance(constant, type(code)) for constant in code.co_consts)
        value = eval(code, self._namespace)
        return self._await(value) if code.co_flags & COROUTINE else value

    def _await(self, coroutine: "Any") -> object:
        """The loop is kept, since what one cell has opened on it may be used by the next."""
        import asyncio

        if not self._loop or self._loop.is_closed():
            self._loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self._loop)
        task = self._loop.create_task(coroutine)
        try:
            return self._loop.run_until_complete(task)
        except BaseException as error:
            step = error.__traceback__
            while step and not step.tb_frame.f_code.co_filename.startswith("<cell "):
                step = step.tb_next
            if not task.done():
                task.cancel()
                self._loop.run_until_complete(asyncio.wait([task]))
            raise error.with_traceback(step)  # noqa: B904

    def _show_value(self, value: object) -> None:
        text = shortened(repr(value), self._longest)
        self._say("value", text)
        if forms := self._displays.rich_forms(value):
            self.show({"text/plain": text, **forms})

    def show(self, forms: "dict[str, str]", key: str = "") -> None:
        """It takes the place of the cell's earlier display with that key."""
        if "text/plain" in forms:
            forms["text/plain"] = shortened(forms["text/plain"], self._longest)
        self._say("display", key, *(text for form in forms.items() for text in form))

    def _say(self, *fields: str) -> None:
        # The first line break ends a message that an interrupt has cut short.
        self._write(b"\n%s\tend\n" % b"\t".join(map(field, fields)))

    def _write(self, data: bytes) -> None:
        self.room -= len(data)
        with self._writing:
            rest = memoryview(data)
            while rest:
                rest = rest[os.write(MESSAGES, rest) :]

    def _note_mapping(self, event: str, args: "Any") -> None:
        if event == "mmap.__new__" and args[0] >= 0 and args[2] not in MAPPED_READ_ONLY:
            try:
                self._mapped.add(os.readlink(f"/proc/self/fd/{args[0]}"))
            except OSError:
                pass

    def _tidy(self) -> None:
        if self._mapped:
            self._touch_mapped()
        for stream in (sys.stdout, sys.stderr):
            stream.flush()

    def _touch_mapped(self) -> None:
        """A write through a mapping changes none of a file's times, so it wouldn't be listed."""
        with open("/proc/self/maps", errors="surrogateescape") as file:
            maps = file.read()
        for path in list(self._mapped):
            if f" {path}\n" not in maps:
                self._mapped.remove(path)
            try:
                os.utime(path)
            except OSError:
                pass


def serve(control: int, messages: int, load: "Callable[[str], Any]", audit: "Any") -> "NoReturn":
    os.dup2(control, CONTROL, inheritable=False)
    os.dup2(messages, MESSAGES, inheritable=False)
    os.closerange(control, control + 3)
    sys.argv[:] = [""]
    sys.path.insert(0, "")
    kernel = Kernel(load, audit)
    if audit:
        sys.addaudithook(audit.hook)
    kernel.serve()
