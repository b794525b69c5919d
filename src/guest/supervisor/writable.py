"""Finds the mounts in which the script's user could keep data or reach a peer, by asking the kernel.

Types, modes and owners don't tell: in a user namespace, every unmapped owner shows as the script's user.
"""

from __future__ import annotations

import os
import stat

from supervisor import paths, system

_MOST_ENTRIES = 4096  # A mount with more isn't searched to its end, and so counts as writable.


def _may(mode: int, path: bytes) -> bool:
    return paths.at(lambda name, **at: os.access(name, mode, effective_ids=system.IS_ROOT, **at), path)


def _owns(path: bytes, status: os.stat_result) -> bool:
    """An owner could give itself the permission."""
    if status.st_uid != system.SCRIPT_USER:
        return False
    try:
        paths.at(os.chmod, path, stat.S_IMODE(status.st_mode))
    except PermissionError:
        return False
    return True


def _is_denied(path: bytes, status: os.stat_result) -> bool:
    """Landlock shows only in a real attempt. It has no say over a socket."""
    try:
        if stat.S_ISDIR(status.st_mode):
            os.mknod(path + b"/.husk-probe")
            os.unlink(path + b"/.husk-probe")
        elif stat.S_ISREG(status.st_mode):
            os.close(os.open(path, os.O_WRONLY))
    except PermissionError:
        return True
    return False


def _is_writable(top: bytes, mounts: dict[bytes, bool], confined: bool) -> bool:
    entries = [top]
    for path in entries:
        try:
            status = paths.at(os.lstat, path)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            continue  # Another mount covers it, or it is in a folder that can't be entered.
        # The devices that an engine offers, such as /dev/null, keep nothing.
        if stat.S_ISLNK(status.st_mode) or stat.S_ISCHR(status.st_mode):
            continue
        if (_may(os.W_OK, path) and not (confined and _is_denied(path, status))) or _owns(path, status):
            return True
        if stat.S_ISDIR(status.st_mode) and _may(os.X_OK, path):
            inner = (path + b"/" + name for name in paths.listdir(path))
            entries += [entry for entry in inner if entry not in mounts]
        if len(entries) > _MOST_ENTRIES:
            return True
    return False


def _unescaped(point: bytes) -> bytes:
    first, *others = point.split(b"\\")
    return first + b"".join(bytes([int(part[:3], 8)]) + part[3:] for part in others)


def _search(mountinfo: bytes, confined: bool) -> list[bytes]:
    searched, spelling = {}, {}
    for line in mountinfo.splitlines():
        words = line.split(b" ")
        point = _unescaped(words[4])
        spelling[point] = words[4]
        read_only = b"ro" in words[5].split(b",") + words[-1].split(b",")
        # The root is judged by its flag. A process's own settings in /proc aren't storage.
        searched[point] = not read_only and point != b"/" and words[words.index(b"-", 6) + 1] != b"proc"
    found = []
    for point in filter(searched.get, searched):
        try:
            if not _is_writable(point, searched, confined):
                continue
        except OSError:
            pass  # Such as a folder that can be entered and not listed.
        found.append(spelling[point])
    return found


def mounts(mountinfo: bytes, confined: bool) -> bytes | None:
    """Their names as in `mountinfo`, with spaces between. None if the script's user can't be taken on."""
    try:
        if system.IS_ROOT:
            os.setgroups([])
        with system.AsScript():
            return b" ".join(_search(mountinfo, confined))
    except PermissionError:
        return None
