"""Puts /tmp back as it was, so that no trial sees the files of another."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterator

#: Every file is given this time, so a write shows however soon it comes.
_LONG_AGO = 1_000_000_000
_contents: dict[str, bytes] = {}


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


def _is_untouched(entry: os.DirEntry[str]) -> bool:
    return entry.stat(follow_symlinks=False).st_mtime == _LONG_AGO


class Snapshot:
    def __init__(self) -> None:
        #: A folder's content is None. Folders come before what they hold.
        self._saved: dict[str, bytes | None] = {}
        self._others: set[str] = set()
        for entry in _walk("/tmp"):
            if entry.is_dir(follow_symlinks=False):
                self._saved[entry.path] = None
            elif entry.is_file(follow_symlinks=False) and os.access(entry.path, os.R_OK):
                if entry.path not in _contents or not _is_untouched(entry):
                    with open(entry.path, "rb") as file:
                        _contents[entry.path] = file.read()
                    os.utime(entry.path, (_LONG_AGO, _LONG_AGO))
                self._saved[entry.path] = _contents[entry.path]
            else:
                self._others.add(entry.path)

    def restore(self) -> None:
        pending = dict(self._saved)
        for entry in _walk("/tmp"):
            with contextlib.suppress(OSError):
                self._look_at(entry, pending)
        for path, content in pending.items():
            with contextlib.suppress(OSError):
                if content is None:
                    os.mkdir(path)
                    continue
                # In place, since a database may have been opened before the trial.
                with open(path, "wb") as file:
                    file.write(content)
                os.utime(path, (_LONG_AGO, _LONG_AGO))

    def _look_at(self, entry: os.DirEntry[str], pending: dict[str, bytes | None]) -> None:
        is_folder = entry.is_dir(follow_symlinks=False)
        if entry.path in pending and is_folder == (pending[entry.path] is None) and not entry.is_symlink():
            # A file that is renamed over another keeps its time.
            content = pending[entry.path]
            if content is None or (_is_untouched(entry) and entry.stat().st_size == len(content)):
                del pending[entry.path]
        elif is_folder:
            shutil.rmtree(entry.path)
        elif entry.path not in self._others:
            os.unlink(entry.path)
