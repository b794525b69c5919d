"""Puts the writable folders back as they were, so that no trial sees the files of another."""

from __future__ import annotations

import contextlib
import itertools
import os
import shutil
from collections.abc import Iterator
from typing import NamedTuple

#: A file is given a time long ago, so a write shows however soon it comes. Each snapshot has its own, so that
#: an earlier one still sees what changed before a later one was taken.
_times = itertools.count(1_000_000_000)


class _File(NamedTuple):
    #: The time, the size and the mode. A file that is renamed over another keeps its time, so the inode too.
    stamp: tuple[float, int, int, int]
    content: bytes


_files: dict[str, _File] = {}


def _walk(folder: str) -> Iterator[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listing:
            entries = list(listing)
    except OSError:
        return
    for entry in entries:
        yield entry
        # Nothing in Python writes there, and it can be most of a repo.
        if entry.is_dir(follow_symlinks=False) and entry.name != "node_modules":
            yield from _walk(entry.path)


def _everything() -> Iterator[os.DirEntry[str]]:
    return itertools.chain(_walk("/tmp"), _walk("/dev/shm"))


def _stamp(status: os.stat_result) -> tuple[float, int, int, int]:
    return status.st_mtime, status.st_size, status.st_mode, status.st_ino


class Snapshot:
    def __init__(self) -> None:
        #: A folder has None, and comes before what it holds.
        self._saved: dict[str, _File | None] = {}
        self._others: set[str] = set()
        time = next(_times)
        for entry in _everything():
            path = entry.path
            if entry.is_dir(follow_symlinks=False):
                self._saved[path] = None
            elif path in _files and _files[path].stamp == _stamp(entry.stat(follow_symlinks=False)):
                self._saved[path] = _files[path]
            elif entry.is_file(follow_symlinks=False) and os.access(path, os.R_OK):
                with open(path, "rb") as file:
                    os.utime(path, (time, time))
                    self._saved[path] = _files[path] = _File(_stamp(os.stat(path)), file.read())
            else:
                self._others.add(path)

    def restore(self) -> None:
        pending = dict(self._saved)
        for entry in _everything():
            try:
                self._look_at(entry, pending)
            except OSError:
                continue
        for path, saved in pending.items():
            with contextlib.suppress(OSError):
                if saved is None:
                    os.mkdir(path)
                    continue
                # In place, since a database may have been opened before the trial.
                with contextlib.suppress(FileNotFoundError):
                    os.chmod(path, 0o600)
                with open(path, "wb") as file:
                    file.write(saved.content)
                os.chmod(path, saved.stamp[2])
                os.utime(path, (saved.stamp[0], saved.stamp[0]))

    def _look_at(self, entry: os.DirEntry[str], pending: dict[str, _File | None]) -> None:
        is_folder = entry.is_dir(follow_symlinks=False)
        if entry.path in pending and is_folder == (pending[entry.path] is None) and not entry.is_symlink():
            saved = pending[entry.path]
            if saved is None or saved.stamp == _stamp(entry.stat()):
                del pending[entry.path]
        elif is_folder:
            shutil.rmtree(entry.path)
        elif entry.path not in self._others:
            os.unlink(entry.path)
