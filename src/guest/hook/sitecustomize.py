"""Holds the script's interpreter at the end of its start-up until the job has arrived.

CPython's last step before it opens a script is to ask `sys.path_hooks` whether the path is an archive. That
is where this waits. When it returns, CPython opens and runs the script on its own, as it does for
`python3 script.py`. This is the script's process, so no guard belongs here.
"""

import marshal
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

CONTROL, TEST_REPORT, STDIN_PIPE = 3, 4, 5
PLOTTING = ("matplotlib", "matplotlib.font_manager", "matplotlib.pyplot", "PIL.Image", "plotly.io._renderers")


def receive() -> "Any":
    data = b""
    while len(data) < 4 + int.from_bytes(data[:4], "big"):
        data += os.read(CONTROL, 1 << 16 if data else 400) or os._exit(1)
    return marshal.loads(data[4:])


class Extras:
    """The hook's other modules, compiled only when needed. As a finder, it sees each import."""

    def __init__(self, modules: "dict[str, Any]") -> None:
        self._modules = modules  # Bytecode where the image has it, and source otherwise.
        self._loaded: dict[str, Any] = {}
        self.warm: Any = None
        self.imported: set[str] = set()  # What wasn't warm.
        self.files_wanted = False  # The job's caller collects them.

    def load(self, name: str) -> "Any":
        if name not in self._loaded:
            module = self._loaded[name] = type(sys)("_husk_" + name)
            code = self._modules["hook." + name]
            exec(compile(code, "hook." + name, "exec") if isinstance(code, str) else code, vars(module))
        return self._loaded[name]

    def let_go(self) -> None:
        if warm := self.warm:
            self.warm = None
            warm.discard()

    def find_spec(self, name: str, path: "Any" = None, target: object = None) -> "Any":
        if self.warm and (spec := self.warm.find_spec(name)):
            return spec
        self.imported.add(name)
        return self.load("plots").find_spec(name, path, self) if name in PLOTTING else None


def cover_tracks(python_path: "bytes | None") -> None:
    sys.path.remove(os.path.dirname(__file__))
    if python_path is None:
        del os.environ["PYTHONPATH"]
    else:
        os.environb[b"PYTHONPATH"] = python_path


def follow_cpu_limit() -> None:
    """Python 3.13 reads this variable itself. The host's count would size pools past the process limit."""
    count = os.environ.get("PYTHON_CPU_COUNT", "")
    if sys.version_info < (3, 13) and count.isdigit():
        os.cpu_count = lambda: int(count)


def preload(names: "list[str]") -> str:
    """Returns the top-level modules that this loaded, which a job's file of the same name can't shadow."""
    before = set(sys.modules)
    for name in names:
        __import__(name)
    return " ".join({name.partition(".")[0] for name in sys.modules.keys() - before})


class Waiting:
    """An interpreter that has no job yet."""

    def __init__(self, settings: "dict[str, Any]") -> None:
        self._extras = extras = Extras(settings["extras"])
        pooled, buffered = settings["pooled"], "PYTHONUNBUFFERED" not in os.environ
        native = extras.load("native") if pooled or buffered else None
        self._quick_exit = (
            extras.load("quick_exit").QuickExit(native, extras.imported, extras.let_go) if pooled else None
        )
        sys.meta_path.insert(0, extras)
        preloaded = preload(settings["preload"])
        if settings["template"]:
            extras.warm = extras.load("warm").WarmModules()
            extras.load("call")
        self._audit = extras.load("audit") if settings["observe"] else None
        self._last_words = (
            extras.load("last_words").prepare(native, settings["last_words"]) if native else None
        )
        self._buffers = extras.load("streams").new_buffers() if pooled and not buffered else None
        self._rename = extras.load("script_name").find_setter(native) if pooled else None
        self._facts = f"{self._rename is not None:d} {preloaded}\n".encode()
        for path in [path for path in sys.path_importer_cache if path.startswith("/tmp")]:
            del sys.path_importer_cache[path]  # It was looked at before the job's files were there.
        if pooled:
            extras.load("test")
            compile("", "", "exec")  # The first call builds the types of `ast`.

        def become_ready() -> None:
            if self._quick_exit:
                self._quick_exit.freeze(bool(preloaded))
            self._announce()

        if settings["template"]:
            extras.load("forking").serve(native, become_ready)
            self._announce()
        else:
            become_ready()

    def _announce(self) -> None:
        os.write(CONTROL, b"%d %d %s" % (os.getpid(), time.process_time_ns(), self._facts))

    def take_job(self) -> object:
        """Returns the script's importer, which only a job with a test or a call has."""
        job, extras, importer = receive(), self._extras, None
        if self._audit:
            self._audit.move_channel(CONTROL)
        if "kernel" in job:
            extras.load("kernel").serve(CONTROL, TEST_REPORT, extras.load, self._audit)
        extras.files_wanted = job["collect"]
        if job["stdin_follows"]:
            extras.load("streams").read_from(STDIN_PIPE)
        if job["buffer"] and self._buffers:
            extras.load("streams").use_buffers(self._buffers)
        if job["buffer"] and self._last_words:
            self._last_words()
        if job["merge"]:
            os.dup2(1, 2)
        sys.argv[:] = map(os.fsdecode, job["argv"])
        if self._rename:
            self._rename(job["argv"][0])
        getattr(sys, "orig_argv", [])[1:] = sys.argv
        if job["test"]:
            ending = self._quick_exit.expect if self._quick_exit else lambda code: None
            importer = extras.load("test").arrange(job["test"], job["call"], TEST_REPORT, extras.load, ending)
        elif self._quick_exit:
            self._quick_exit.follow_script()
        os.closerange(CONTROL, STDIN_PIPE + 1)
        if self._audit:
            self._audit.SCRIPT = sys.argv[0]
            sys.addaudithook(self._audit.hook)
        return importer


def or_exit(step: "Callable[[], object]") -> "Any":
    """CPython would print an error and run the script anyway."""
    try:
        return step()
    except BaseException as failure:
        print(f"{type(failure).__name__}: {failure}", file=sys.stderr, flush=True)
        os._exit(1)


def arrange() -> None:
    settings = receive()
    cover_tracks(settings["python_path"])
    follow_cpu_limit()

    def hook(path: str) -> "Any":
        if path != sys.argv[0]:
            raise ImportError
        sys.path_hooks.remove(hook)
        return or_exit(lambda: Waiting(settings).take_job())

    sys.path_hooks.insert(0, hook)


or_exit(arrange)
# The image's own sitecustomize, which this one hides. `site` deals with what that raises.
del sys.modules[__name__]
__import__(__name__)
