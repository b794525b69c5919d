"""The guards that a pod's specification can't ask for.

The supervisor puts them on itself, for good, so every process that it ever starts has them.
"""

from __future__ import annotations

import ctypes
import errno
import os
import stat
import struct

from supervisor import system
from supervisor.channel import Fields
from supervisor.system import libc, socket

_SCRATCH = ("/tmp", "/dev/shm")

# Landlock's calls, and its rights.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _CHANGE_FOLDER, _MOVE, _TRUNCATE = 1, 2, 0x1FF0, 0x2000, 0x4000


def _call(number: int, *arguments: int | bytes) -> int:
    words = (ctypes.c_long(value) if isinstance(value, int) else value for value in (number, *arguments))
    return int(libc.syscall(*words))


def _limit(resource: int, most: int) -> None:
    most = min(most, system.hard_limit(resource))
    system.checked(libc.setrlimit(resource, (ctypes.c_ulong * 2)(most, most)), "setrlimit")


def _allow(ruleset: int, path: str, rights: int) -> None:
    fd = os.open(path, os.O_PATH)
    system.checked(_call(_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, fd), 0), "landlock_add_rule")
    os.close(fd)


def _restrict_files(version: int) -> None:
    """Scratch space can be written and not run. The image can be run. The termination log is neither."""
    write = _WRITE_FILE | (_TRUNCATE if version >= 3 else 0)
    handled = struct.pack("=Q", _EXECUTE | write | _CHANGE_FOLDER | _MOVE)
    ruleset = system.checked(_call(_CREATE_RULESET, handled, len(handled), 0), "landlock_create_ruleset")
    for folder in _SCRATCH:
        _allow(ruleset, folder, write | _CHANGE_FOLDER | _MOVE)
    devices = [entry.path for entry in os.scandir("/dev") if stat.S_ISCHR(os.lstat(entry).st_mode)]
    for path in ("/proc", "/dev/pts", *devices):
        _allow(ruleset, path, write)
    for entry in os.scandir("/"):
        if entry.name not in ("tmp", "dev", "proc") and not entry.is_symlink():
            _allow(ruleset, entry.path, _EXECUTE)
    system.checked(_call(_RESTRICT_SELF, ruleset, 0), "landlock_restrict_self")
    os.close(ruleset)


def _runs_programs(folder: str) -> bool:
    """An empty file is no program, which the kernel finds out only after it has allowed the attempt."""
    path = folder + "/.husk-probe"
    try:
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o700))
    except OSError:
        return True
    try:
        os.execv(path, [path])
    except OSError as error:
        return error.errno != errno.EACCES
    finally:
        os.unlink(path)


def _try_calls() -> bytes:
    """What the filter has let through. Sockets are only made and closed."""
    allowed = []
    for name, family in ((b"IPv4", socket.AF_INET), (b"IPv6", socket.AF_INET6)):
        try:
            socket.socket(family, socket.SOCK_DGRAM).close()
        except PermissionError:
            continue
        except OSError:
            pass
        allowed.append(name)
    try:
        os.setxattr("/proc/husk-absent", "user.husk", b"")
    except OSError as error:
        allowed += [b"setxattr"] if error.errno != errno.ENOTSUP else []
    return b" ".join(allowed)


def _under_filter(program: bytes) -> bytes | None:
    answer, answering = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            system.install_filter(program)
            os.write(answering, _try_calls())
            os._exit(0)
        finally:
            os._exit(1)
    os.close(answering)
    failed = os.waitpid(pid, 0)[1]
    with open(answer, "rb") as said:
        return None if failed else said.read()


def apply(request: Fields) -> dict[str, object]:
    """Returns what it found when it then tried them. The script's filter is tried in a fork."""
    _limit(system.RLIMIT_NPROC, int(request["processes"]))
    _limit(system.RLIMIT_NOFILE, int(request["open_files"]))
    _limit(system.RLIMIT_CORE, 0)
    # The first version forbids every move of a file to another folder.
    if (version := _call(_CREATE_RULESET, 0, 0, 1)) >= 2 and system.prctl(system.PR_GET_NO_NEW_PRIVS):
        _restrict_files(version)
    program = request.all("filter_" + os.uname().machine)
    return {
        "landlock": max(version, 0),
        "runs_programs": " ".join(filter(_runs_programs, _SCRATCH)),
        "filter_allows": _under_filter(bytes.fromhex(program[0].decode())) if program else None,
    }
