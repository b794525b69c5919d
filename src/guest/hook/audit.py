"""Tells the supervisor what only the interpreter knows: names, URLs and the script's line.

The script can close, forge or disable all of this, so the host takes it as advice.
"""

import _ctypes  # noqa: F401 - Its first import may map a page for code, which would count against the script.
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

CHANNEL = 1000  # Far from the numbers that the script's own files get.
SCRIPT = sys.argv[0]
WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
LIBRARIES = (sys.prefix + "/lib/", "/usr/lib/", "/usr/local/lib/")

channel_inode = 0


def move_channel(control: int) -> None:
    global channel_inode
    os.dup2(control, CHANNEL, inheritable=False)
    channel_inode = os.fstat(CHANNEL).st_ino


def tell(kind: str, *values: "Any") -> None:
    frame: Any = sys._getframe()
    while frame and frame.f_code.co_filename != SCRIPT:
        frame = frame.f_back
    words = [
        os.fsencode(str(value) if isinstance(value, int) else value)[:4096].hex() for value in values[:64]
    ]
    # The script may have closed the channel, and have a file of its own there.
    if os.fstat(CHANNEL).st_ino == channel_inode:
        os.write(CHANNEL, f"{kind} {frame.f_lineno if frame else 0} x{' x'.join(words)}\n".encode())


def on_address(kind: str, address: "Any") -> None:
    if isinstance(address, tuple):
        tell(kind, *address[:2])


def on_write(call: str, *paths: "Any") -> None:
    for path in paths:
        if not (absolute := os.path.abspath(os.fsdecode(path))).startswith("/tmp/"):
            tell("write", call, absolute)


def on_open(path: "Any", mode: object, flags: int) -> None:
    if flags & WRITE_FLAGS:
        on_write("open", path)
    elif not (name := os.fsdecode(path)).startswith(LIBRARIES):
        absolute = os.path.abspath(name)
        if not absolute.startswith("/tmp/") or "/." in absolute:
            tell("read", absolute)


def on_native(target: object) -> None:
    """Only where the script's own code asks. Libraries use ctypes too, and its own import loads a library."""
    frame: Any = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in ("ctypes", __name__):
        frame = frame.f_back
    if frame and frame.f_code.co_filename.startswith(("/tmp/", "<string>")):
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
    "os.remove": lambda args: on_write("unlink", args[0]),
    "os.rmdir": lambda args: on_write("rmdir", args[0]),
    "os.mkdir": lambda args: on_write("mkdir", args[0]),
    "os.rename": lambda args: on_write("rename", args[0], args[1]),
    "os.symlink": lambda args: on_write("symlink", args[1]),
    "os.chmod": lambda args: on_write("chmod", args[0]),
    "os.truncate": lambda args: on_write("truncate", args[0]),
    "ctypes.dlopen": lambda args: on_native(args[0]),
    "ctypes.dlsym": lambda args: on_native(args[1]),
    "ctypes.call_function": lambda args: on_native("a function by its address"),
}


def hook(event: str, args: "Any") -> None:
    if event in HANDLERS:
        try:
            HANDLERS[event](args)
        except Exception:  # It would be raised in the script.
            pass
