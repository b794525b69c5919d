"""Records file operations, with where each path resolves. pathlib, shutil and os.path are built on them.

A path that is made from an input names nothing real, so the trial chooses what it finds there. A probe's path
is always swapped for a stand-in, and what it names is never touched.
"""

from __future__ import annotations

import builtins
import contextlib
import functools
import io
import mimetypes
import os
import sys
from typing import Any

from .. import inputs, plan, recorder

_CHECKS = ("stat", "lstat", "access")
_ONE_PATH = ("open", "listdir", "scandir", "remove", "unlink", "mkdir", "rmdir", "chmod", "truncate", "utime")
_TWO_PATHS = ("rename", "replace", "link")
_KEYWORDS = ("file", "path", "src", "dst")
_WRITING = {"w": "overwrites a file", "a": "appends to a file", "x": "creates a file", "+": "updates a file"}
#: Resolving a path is how code guards itself, and no use of the file.
_RESOLVERS = ("realpath", "_joinrealpath", "resolve")


def _stand_in(path: str) -> str:
    found = inputs.option("the input's path", "nothing", "a file", "a folder")
    place = "/tmp/husk-stand-in"
    if found != "nothing":
        recorder.note(f"{found} stood in for the path that was made from the input")
    if not os.path.lexists(place):
        if found == "a folder":
            os.mkdir(place)
        elif found == "a file":
            with open(place, "w") as file:
                file.write("{}\n")
    return place + "/" * path.endswith("/")


def _is_made_up(path: str) -> bool:
    if inputs.probe and (plan.CANARY in path or (".." in inputs.probe[1] and ".." in path.split("/"))):
        return True
    own = path.removeprefix(plan.REPO)
    return bool(inputs.slots_in(own)) and "site-packages" not in own and not os.path.exists(path)


class _Operation:
    """An object, since a function would become a method in a class that keeps it, as old pathlib's does."""

    def __init__(self, real: Any, api: str, paths: int) -> None:
        functools.update_wrapper(self, real)
        self._real, self._api, self._paths = real, api, paths

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        caller = sys._getframe(1).f_code
        relative_to_descriptor = any(key.endswith("dir_fd") and options[key] is not None for key in options)
        if (
            not recorder.is_on()
            or relative_to_descriptor
            or "importlib" in caller.co_filename
            or _is_resolving()
        ):
            return self._real(*arguments, **options)
        mode = options.get("mode", *arguments[1:2] or "r") if self._api == "open" else ""
        for letter in _WRITING.keys() & set(str(mode)):
            recorder.effect(_WRITING[letter])
        with contextlib.ExitStack() as records:
            paths = [self._swap(given, records) for given in arguments[: self._paths]]
            options.update({key: self._swap(options[key], records) for key in _KEYWORDS if key in options})
            return self._real(*paths, *arguments[self._paths :], **options)

    def _swap(self, given: Any, records: contextlib.ExitStack) -> Any:
        if not isinstance(given, (str, bytes, os.PathLike)) or "\0" in (path := os.fsdecode(given)):
            return given
        with recorder.paused():
            facts = {"resolved": os.path.realpath(path), "cwd": os.getcwd()}
            used = _stand_in(path) if _is_made_up(path) else given
        only_checks = self._api.removeprefix("os.") in _CHECKS
        records.enter_context(recorder.call("path_traversal", self._api, path, check=only_checks, **facts))
        return used


def _is_resolving() -> bool:
    for frame in recorder.frames():
        if plan.in_repo(frame.f_code.co_filename):
            break
        if frame.f_code.co_name in _RESOLVERS:
            return True
    return False


def install() -> None:
    mimetypes.init()  # Or the first response to name a file would seem to open the system's lists.
    vars(builtins)["open"] = vars(io)["open"] = _Operation(io.open, "open", 1)
    # Before Python 3.11, pathlib keeps the functions that it found when it was imported.
    accessor = getattr(sys.modules.get("pathlib"), "_normal_accessor", None)
    for name in (*_CHECKS, *_ONE_PATH, *_TWO_PATHS):
        real = getattr(os, name)
        wrapped = _Operation(real, f"os.{name}", 2 if name in _TWO_PATHS else 1)
        setattr(os, name, wrapped)
        if getattr(accessor, name, None) is real:
            setattr(accessor, name, wrapped)
        for able in (
            os.supports_dir_fd,
            os.supports_fd,
            os.supports_follow_symlinks,
            os.supports_effective_ids,
        ):
            if real in able:
                able.add(wrapped)
