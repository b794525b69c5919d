"""Readies a container for a further job, or finds that it must be retired."""

from __future__ import annotations

import os
import stat

from supervisor import cgroup, paths
from supervisor.system import AsScript

_SCRATCH = (b"/tmp", b"/dev/shm")


def _space() -> list[tuple[int, int]]:
    """Also counts a deleted file that is kept alive, which no listing shows."""
    return [(usage.f_bfree, usage.f_ffree) for usage in map(os.fstatvfs, map(paths.held, _SCRATCH))]


def _empty(top: bytes) -> None:
    """Moves subfolders up in place of descending, so that no depth is too much for it."""
    folders = [top]
    for folder in folders:
        for name in paths.listdir(folder):
            path = folder + b"/" + name
            if not stat.S_ISDIR(paths.at(os.lstat, path).st_mode):
                paths.at(os.unlink, path)
                continue
            paths.at(os.chmod, path, 0o700)
            if folder == top:
                folders.append(path)
            else:
                folders.append(top + b"/" + os.urandom(12).hex().encode())
                os.rename(path, folders[-1])
        if folder != top:
            paths.at(os.rmdir, folder)


def _sockets() -> int:
    if counts := paths.read_again(b"/proc/net/sockstat"):
        return int(counts.split()[2])
    # gVisor has no such count. But only a Unix socket can keep another alive in flight.
    return paths.read_again(b"/proc/net/unix").count(b"\n")


def _loopback_was_used() -> bool:
    words = paths.read_again(b"/proc/net/dev").split()
    return b"lo:" in words and words[words.index(b"lo:") + 1] != b"0"


class NewContainer:
    """How the container was before its first interpreter."""

    def __init__(self) -> None:
        self._space = _space()
        self._sockets = _sockets()

    def restore(self, own_sockets: int) -> bool:
        """Whether it is so again after a wipe, and the job kept within its processes."""
        with AsScript():
            for top in _SCRATCH:
                _empty(top)
        # A closed connection holds its port for a minute, and a socket in flight holds its name and memory.
        return (
            not any(map(paths.listdir, _SCRATCH))
            and _space() == self._space
            and not cgroup.forks_refused()
            and not _loopback_was_used()
            and _sockets() <= self._sockets + own_sockets
        )
