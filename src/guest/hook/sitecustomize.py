"""Holds the script's interpreter at the end of its start-up until the job has arrived.

When this returns, CPython opens and runs the script on its own, as it does for `python3 script.py`. This
is the script's process, so no guard belongs here.
"""

import marshal
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CONTROL, TEST_REPORT, STDIN_PIPE = 3, 4, 5
PLOTTING = ("matplotlib", "matplotlib.pyplot")


def read(count: int) -> bytes:
    data = b""
    while len(data) < count:
        data += os.read(CONTROL, count - len(data)) or os._exit(1)
    return data


def receive() -> "Any":
    return marshal.loads(read(int.from_bytes(read(4), "big")))


class Extras:
    """The hook's other modules, compiled only when needed. As a finder, it waits for matplotlib's import."""

    def __init__(self, modules: "dict[str, Any]") -> None:
        self._modules = modules  # Bytecode where the image has it, and source otherwise.
        self._absent = ""

    def load(self, name: str) -> "Any":
        module = type(sys)("_husk_" + name)
        code = self._modules["hook." + name]
        exec(compile(code, "hook." + name, "exec") if isinstance(code, str) else code, vars(module))
        return module

    def look_ahead(self) -> None:
        """`site` searches for this once the hook has returned, when the job's time has begun."""
        finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
        if not any(finder.find_spec("usercustomize", None) for finder in finders):
            self._absent = "usercustomize"

    def find_spec(self, name: str, path: "Any" = None, target: object = None) -> "Any":
        if name == self._absent:
            self._absent = ""
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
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


def load_hidden_hook() -> "Exception | None":
    """Imports the image's own sitecustomize, and returns what that raised, for `site` to deal with."""
    del sys.modules[__name__]
    try:
        __import__(__name__)
    except Exception as error:
        return error
    return None


def preload(names: "list[str]") -> str:
    """Returns the top-level modules that this loaded, which a job's file of the same name can't shadow."""
    before = set(sys.modules)
    for name in names:
        __import__(name)
    return " ".join({name.partition(".")[0] for name in sys.modules.keys() - before})


def announce(buffered: bool, preloaded: str) -> None:
    os.write(CONTROL, f"{os.getpid()} {time.process_time()} {buffered:d} {preloaded}\n".encode())


def take_job(extras: Extras, audit: "Any") -> None:
    job = receive()
    if audit:
        audit.move_channel(CONTROL)
    os.close(CONTROL)
    if job["stdin_follows"]:
        extras.load("streams").read_from(STDIN_PIPE)
    os.close(STDIN_PIPE)
    if job["merge"]:
        os.dup2(1, 2)
    args = [os.fsdecode(arg) for arg in job["args"]]
    sys.argv += args
    getattr(sys, "orig_argv", []).extend(args)
    for path in [path for path in sys.path_importer_cache if path.startswith("/tmp")]:
        del sys.path_importer_cache[path]  # It was looked at before the job's files were there.
    sys.path_importer_cache[sys.argv[0]] = None  # As CPython would find: it is no archive and no folder.
    if job["test"]:
        extras.load("test").arrange(job["test"], TEST_REPORT, extras.load)
    os.close(TEST_REPORT)
    if audit:
        sys.addaudithook(audit.hook)


def main() -> "Exception | None":
    settings = receive()
    cover_tracks(settings["python_path"])
    follow_cpu_limit()
    hidden_error = load_hidden_hook()
    extras = Extras(settings["extras"])
    sys.meta_path.insert(0, extras)
    preloaded = preload(settings["preload"])
    audit = extras.load("audit") if settings["observe"] else None
    extras.look_ahead()
    buffered = "PYTHONUNBUFFERED" not in os.environ
    native = extras.load("native") if buffered or settings["template"] else None
    if buffered:
        extras.load("last_words").arrange(native, settings["last_words"])
    forking = extras.load("forking") if settings["template"] else None
    if settings["pooled"]:
        extras.load("quick_exit").arrange()
    if forking:
        forking.serve(native, lambda: announce(buffered, preloaded))
    announce(buffered, preloaded)
    take_job(extras, audit)
    return hidden_error


try:
    raised = main()
except BaseException as failure:
    # `site` would print this and run the script anyway.
    print(f"{type(failure).__name__}: {failure}", file=sys.stderr, flush=True)
    os._exit(1)
if raised:
    raise raised
