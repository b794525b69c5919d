"""Finds the files that a job left outside its working directory. Other jobs don't import this."""

from __future__ import annotations

import os

from supervisor import paths

_MAX_FOLDERS = 64
_MAX_NAMED = 40
_MAX_NAMED_IN_FOLDER = 10

# What libraries keep for themselves: caches, locks and scratch folders.
_CACHES = {
    b"__pycache__",
    b".cache",
    b".fontconfig",
    b".hypothesis",
    b".ipynb_checkpoints",
    b".ipython",
    b".jupyter",
    b".keras",
    b".matplotlib",
    b".mypy_cache",
    b".nv",
    b".pytest_cache",
    b".python_history",
    b".ruff_cache",
    b".triton",
}
_CACHE_PREFIXES = (
    b"/dev/shm/__KMP_REGISTERED_LIB_",
    b"/dev/shm/joblib_memmapping_folder_",
    b"/dev/shm/sem.",
    b"/tmp/__autograph_generated_file",
    b"/tmp/home/.config/matplotlib",
    b"/tmp/home/.local/share/jupyter",
    b"/tmp/joblib_memmapping_folder_",
    b"/tmp/matplotlib-",
    b"/tmp/pymp-",
    b"/tmp/pytest-of-",
    b"/tmp/torchinductor_",
)


def is_cache(path: bytes) -> bool:
    return path.rpartition(b"/")[2] in _CACHES or path.startswith(_CACHE_PREFIXES)


def _read(folder: bytes) -> tuple[list[bytes], list[bytes]]:
    """The names of a folder's regular files, and of its folders."""
    try:
        fd = paths.at(os.open, folder, os.O_RDONLY | os.O_DIRECTORY)
    except PermissionError:
        paths.at(os.chmod, folder, 0o700)
        fd = paths.at(os.open, folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        entries = list(os.scandir(fd))
        return (
            [os.fsencode(entry.name) for entry in entries if entry.is_file(follow_symlinks=False)],
            [os.fsencode(entry.name) for entry in entries if entry.is_dir(follow_symlinks=False)],
        )
    finally:
        os.close(fd)


def _worth_naming(folder: bytes, names: list[bytes], own: set[bytes]) -> list[bytes]:
    """Their paths. Those that `tempfile` named come last, since the user is least likely to miss them."""
    ranked = sorted((name.startswith(b"tmp"), folder + b"/" + name) for name in names)
    return [path for _, path in ranked if path not in own and not is_cache(path)]


def find(own: set[bytes]) -> tuple[list[bytes], int]:
    """Some paths, shallow ones first, and how many more there are. `own` holds the paths to pass over.

    A folder that isn't looked into counts as one, and its path ends with a slash.
    """
    named: list[bytes] = []
    count = 0
    folders = [b"/tmp", b"/dev/shm"]
    for index, folder in enumerate(folders):
        found = [folder + b"/"]
        if index < _MAX_FOLDERS:
            try:
                files, below = _read(folder)
                found = _worth_naming(folder, files, own)
                folders += _worth_naming(folder, below, own)
            except OSError:
                pass
        count += len(found)
        named += found[: min(_MAX_NAMED_IN_FOLDER, _MAX_NAMED - len(named))]
    return named, count - len(named)
