"""Puts the writable folders back as they were, so that no trial sees the files of another."""

from __future__ import annotations

import contextlib
import itertools
import os
import shutil
import stat
from typing import NamedTuple

_TOPS = ("/tmp", "/dev/shm")
#: A file or folder is given a time long ago, so a change shows however soon it comes. Each snapshot has its
#: own, so that an earlier one still sees what changed before a later one was taken.
_times = itertools.count(1_000_000_000)


class _Stamp(NamedTuple):
    time: float
    size: int
    mode: int
    #: A file that is renamed over another keeps its time.
    inode: int


def _stamp(path: str) -> tuple[float, int, int, int] | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_mtime, status.st_size, status.st_mode, status.st_ino


def _remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    else:
        os.unlink(path)


#: What the latest snapshot holds. A folder has no content.
_latest: dict[str, tuple[_Stamp, bytes]] = {}


class Snapshot:
    def __init__(self) -> None:
        #: A folder comes before what it holds.
        self._saved: dict[str, tuple[_Stamp, bytes]] = {}
        self._known: set[str] = set()
        self._time = next(_times)
        for top in _TOPS:
            self._save_within(top)
        _latest.update(self._saved)

    def _save_within(self, folder: str) -> None:
        for name in os.listdir(folder) if os.access(folder, os.R_OK) else ():
            self._known.add(path := f"{folder}/{name}")
            with contextlib.suppress(OSError):
                # Nothing in Python writes there, and it can be most of a repo.
                if name != "node_modules":
                    self._save(path)

    def _save(self, path: str) -> None:
        if path in _latest and _latest[path][0] == _stamp(path):
            self._saved[path] = _latest[path]
        elif stat.S_ISDIR(mode := os.lstat(path).st_mode):
            self._date(path, self._time, b"")
        elif stat.S_ISREG(mode):
            with open(path, "rb") as file:
                self._date(path, self._time, file.read())
        if path in self._saved and stat.S_ISDIR(self._saved[path][0].mode):
            self._save_within(path)

    def _date(self, path: str, time: float, content: bytes) -> None:
        with contextlib.suppress(PermissionError):
            os.utime(path, (time, time))
        if found := _stamp(path):
            self._saved[path] = _Stamp(*found), content

    def _remove_new(self, folder: str) -> None:
        for path in {f"{folder}/{name}" for name in os.listdir(folder)} - self._known:
            with contextlib.suppress(OSError):
                _remove(path)

    def _put_back(self, path: str) -> None:
        stamp, content = self._saved[path]
        if (now := _stamp(path)) and stat.S_IFMT(now[2]) != stat.S_IFMT(stamp.mode):
            _remove(path)
        elif now:
            os.chmod(path, 0o700)
        if stat.S_ISDIR(stamp.mode):
            os.makedirs(path, exist_ok=True)
            self._remove_new(path)
        else:
            # In place, since a database may have been opened before the trial.
            with open(path, "wb") as file:
                file.write(content)
        os.chmod(path, stat.S_IMODE(stamp.mode))

    def restore(self) -> None:
        changed = [path for path, (stamp, _) in self._saved.items() if _stamp(path) != stamp]
        for top in filter(os.path.isdir, _TOPS):
            self._remove_new(top)
        for path in changed:
            with contextlib.suppress(OSError):
                self._put_back(path)
        for path in changed:
            with contextlib.suppress(OSError):
                self._date(path, self._saved[path][0].time, self._saved[path][1])
