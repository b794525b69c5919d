"""Reaches absolute paths from a held descriptor of their mount.

Where the image is on FUSE, each look-up that starts at "/" waits for the file system's daemon.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from io import FileIO
    from typing import TypeVar

    T = TypeVar("T")

_MOUNTS = (b"/tmp", b"/dev/shm", b"/proc", b"/sys")
_held: dict[bytes, int] = {}
_kept: dict[tuple[bytes, ...], int] = {}


def at(call: Callable[..., T], path: bytes, *args: object) -> T:
    """`call(path, *args)`, for a function of `os` that takes a `dir_fd`."""
    for mount in _MOUNTS:
        if (path + b"/").startswith(mount + b"/"):
            return call(path[len(mount) + 1 :] or b".", *args, dir_fd=held(mount))
    return call(path, *args)


def held(mount: bytes) -> int:
    if mount not in _held:
        _held[mount] = os.open(mount, os.O_RDONLY | os.O_DIRECTORY)
    return _held[mount]


def reader(path: bytes) -> FileIO:
    return open(at(os.open, path, os.O_RDONLY), "rb", buffering=0)


def listdir(folder: bytes) -> list[bytes]:
    fd = at(os.open, folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        return [os.fsencode(name) for name in os.listdir(fd)]
    finally:
        os.close(fd)


def read_again(*choices: bytes) -> bytes:
    """The first of the kernel's files that exists, or nothing. It is kept open, to be read for every job."""
    if choices not in _kept:
        _kept[choices] = -1
        for path in choices:
            try:
                _kept[choices] = at(os.open, path, os.O_RDONLY)
                break
            except OSError:
                pass
    return os.pread(_kept[choices], 8192, 0) if _kept[choices] >= 0 else b""
