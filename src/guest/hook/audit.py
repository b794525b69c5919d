"""Tells the supervisor what only the interpreter knows: names, URLs and the script's line.

The script can close, forge or disable all of this, so the host takes it as advice. It runs in the midst of
the script's own calls, so it uses only built-in functions that it took beforehand: a script that mocks
`os.getcwd` or `os.write` sees no call that it didn't make.
"""

import sys
from os import O_CREAT, O_RDWR, O_TRUNC, O_WRONLY, dup2, fspath, fstat, getcwd, write
from sys import _getframe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

CHANNEL = 1000  # Far from the numbers that the script's own files get.
SCRIPT = sys.argv[0]
WRITE_FLAGS = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC
LIBRARIES = (sys.prefix + "/lib/", "/usr/lib/", "/usr/local/lib/")
ENCODING = sys.getfilesystemencoding()

globals()["__builtins__"] = dict(vars(sys.modules["builtins"]))

if "_ctypes" not in sys.modules:
    __import__("_ctypes")  # Its first import may map a page for code, which would count against the script.
    del sys.modules["_ctypes"]

channel_inode = 0
in_work = True  # The script hasn't changed its working directory.


def move_channel(control: int) -> None:
    global channel_inode
    dup2(control, CHANNEL, inheritable=False)
    channel_inode = fstat(CHANNEL).st_ino


def text(value: "Any") -> str:
    value = str(value) if isinstance(value, int) else fspath(value)
    return value if isinstance(value, str) else str(value, ENCODING, "surrogateescape")


def absolute(path: str) -> str:
    parts: list[str] = []
    for part in (path if path.startswith("/") else getcwd() + "/" + path).split("/"):
        if part == "..":
            del parts[-1:]
        elif part not in ("", "."):
            parts.append(part)
    return "/" + "/".join(parts)


def tell(kind: str, *values: "Any") -> None:
    frame: Any = _getframe()
    while frame and frame.f_code.co_filename != SCRIPT:
        frame = frame.f_back
    words = [text(value).encode(ENCODING, "surrogateescape")[:4096].hex() for value in values[:64]]
    # The script may have closed the channel, and have a file of its own there.
    if fstat(CHANNEL).st_ino == channel_inode:
        write(CHANNEL, f"{kind} {frame.f_lineno if frame else 0} x{' x'.join(words)}\n".encode())


def on_address(kind: str, address: "Any") -> None:
    if isinstance(address, tuple):
        tell(kind, *address[:2])


def on_chdir() -> None:
    global in_work
    in_work = False


def notable(path: "Any") -> str:
    """The absolute path, unless it is that of an ordinary file in /tmp."""
    if isinstance(path, int):
        return ""
    whole = absolute(text(path))
    return whole if "/." in whole or not whole.startswith("/tmp/") else ""


def on_write(call: str, *paths: "Any") -> None:
    for path in paths:
        if whole := notable(path):
            tell("write", call, whole)


def on_open(path: "Any", mode: object, flags: int) -> None:
    if flags & WRITE_FLAGS:
        on_write("open", path)
    elif not text(path).startswith(LIBRARIES) and (whole := notable(path)):
        tell("read", whole)


def on_native(target: object) -> None:
    """Only where the script's own code asks. Libraries use ctypes too, and its own import loads a library."""
    frame: Any = _getframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in ("ctypes", __name__):
        frame = frame.f_back
    if frame and frame.f_code.co_filename.startswith(("/tmp/", "<string>", "<cell ")):
        tell("native", target or "the interpreter's own libraries")


HANDLERS: "dict[str, Callable[[Any], None]]" = {
    "open": lambda args: on_open(*args),
    "socket.connect": lambda args: on_address("connect", args[1]),
    "socket.bind": lambda args: on_address("bind", args[1]),
    "socket.sendto": lambda args: on_address("send", args[1]),
    "socket.sendmsg": lambda args: on_address("send", args[1]),
    "socket.getaddrinfo": lambda args: tell("lookup", args[0] or ""),
    "socket.gethostbyname": lambda args: tell("lookup", args[0]),
    "urllib.Request": lambda args: tell("url", args[0]),
    "subprocess.Popen": lambda args: tell("exec", *args[1]),
    "os.exec": lambda args: tell("exec", *args[1]),
    "os.posix_spawn": lambda args: tell("exec", *args[1]),
    "os.system": lambda args: tell("exec", "sh", "-c", args[0]),
    "os.chdir": lambda args: on_chdir(),
    "os.remove": lambda args: on_write("unlink", args[0]),
    "os.rmdir": lambda args: on_write("rmdir", args[0]),
    "os.mkdir": lambda args: on_write("mkdir", args[0]),
    "os.rename": lambda args: on_write("rename", args[0], args[1]),
    "os.link": lambda args: on_write("link", args[0], args[1]),
    "os.symlink": lambda args: on_write("symlink", args[1]),
    "os.chmod": lambda args: on_write("chmod", args[0]),
    "os.truncate": lambda args: on_write("truncate", args[0]),
    "ctypes.dlopen": lambda args: on_native(args[0]),
    "ctypes.dlsym": lambda args: on_native(args[1]),
    "ctypes.call_function": lambda args: on_native("a function by its address"),
}
ON_ONE_FILE = {"open", "os.remove", "os.rmdir", "os.mkdir", "os.chmod", "os.truncate"}


def hook(event: str, args: "Any") -> None:
    if event not in HANDLERS:
        return
    plain = event in ON_ONE_FILE and type(path := args[0]) is str and "/." not in path
    if plain and ((in_work and path[:1] not in "/.") or path[:5] == "/tmp/"):
        return  # Loops over files come this way, so it calls nothing.
    try:
        HANDLERS[event](args)
    except Exception as error:
        # An error of the hook's own would be raised in the script. One from the script's signal handler,
        # which can run between any two lines here, has to be.
        step = error.__traceback__
        while step:
            if step.tb_frame.f_globals is not globals():
                raise
            step = step.tb_next
