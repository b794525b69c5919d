"""Reaches files as the script's user while the script's processes are alive.

Where the supervisor is root it can't take on that user for a moment, as it does between jobs: the script
could then open its descriptors. So a fork that has none of them does the work, and isn't believed.
"""

from __future__ import annotations

import errno
import os

from supervisor import system
from supervisor.channel import CHUNK
from supervisor.constants import MAX_LISTING
from supervisor.system import socket

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

    Errand = Callable[[], tuple[bytes, list[int]]]  # Gives some bytes, and up to two descriptors.

_PATIENCE = 10


def as_script(errand: Errand) -> tuple[bytes, list[int]]:
    if not system.IS_ROOT:
        return errand()
    ours, theirs = socket.socketpair()
    try:
        if os.fork() == 0:
            _run(errand, theirs.detach())
        theirs.close()
        return _hear(ours)
    finally:
        ours.close()
        theirs.close()


def _run(errand: Errand, answer_to: int) -> NoReturn:
    """The answer is an error's number, and then the bytes with a mark of their end."""
    try:
        os.dup2(answer_to, 0)
        os.closerange(1, system.hard_limit(system.RLIMIT_NOFILE))
        system.become_script_user()
        try:
            code, (data, fds) = 0, errand()
        except OSError as error:
            code, data, fds = error.errno or errno.EIO, b"", []
        answer = socket.socket(fileno=0)
        answer.sendmsg([bytes([code])], [system.rights_to(fds)] if fds else [])
        answer.sendall(data + b"\xff\0\xff")
    finally:
        os._exit(0)


def _hear(source: socket.socket) -> tuple[bytes, list[int]]:
    source.settimeout(_PATIENCE)
    code, rights, _, _ = source.recvmsg(1, socket.CMSG_LEN(8), socket.MSG_CMSG_CLOEXEC)
    fds = memoryview(rights[0][2]).cast("i").tolist() if rights else []
    data = bytearray()
    try:
        while len(data) <= 2 * MAX_LISTING and (more := source.recv(CHUNK)):
            data += more
        if code != b"\0" or not data.endswith(b"\xff\0\xff"):
            raise OSError(code[0] if code.strip(b"\0") else errno.EIO, "")
    except OSError:
        for fd in fds:
            os.close(fd)
        raise
    return bytes(data[:-3]), fds
