"""Reads the arguments of a system call out of the thread that is waiting in it."""

from __future__ import annotations

import errno
import os
import sys

AT_FDCWD = -100
_PAGE = 4096
_MAX_LINKS = 40

_kept: dict[int, int] = {}  # A thread, and its memory.


class Hidden(Exception):
    """The memory or the descriptors of the caller can't be read."""


def signed(argument: int) -> int:
    """The kernel reads an `int` from the low half."""
    return ((argument & 0xFFFFFFFF) ^ 0x80000000) - 0x80000000


def keep_memory_of(thread: int | None) -> None:
    """Saves opening it for each call. The id mustn't pass to another, nor may anything `exec` meanwhile."""
    while _kept:
        os.close(_kept.popitem()[1])
    if thread:
        try:
            _kept[thread] = os.open(b"/proc/%d/mem" % thread, os.O_RDONLY)
        except OSError:
            pass


def read_up_to(thread: int, address: int, count: int) -> bytes:
    try:
        if thread in _kept:
            return os.pread(_kept[thread], count, address)
        memory = os.open(b"/proc/%d/mem" % thread, os.O_RDONLY)
        try:
            return os.pread(memory, count, address)
        finally:
            os.close(memory)
    except (OSError, OverflowError):
        raise Hidden from None


def read(thread: int, address: int, count: int) -> bytes:
    data = read_up_to(thread, address, count)
    if len(data) < count:
        raise Hidden
    return data


def word(thread: int, address: int) -> int:
    return int.from_bytes(read(thread, address, 8), sys.byteorder)


def string(thread: int, address: int) -> bytes:
    """Up to a page of it, which is all that the kernel takes of a path."""
    text = b""
    while address and len(text) < _PAGE:
        piece, end, _ = read_up_to(thread, address, 256).partition(b"\0")
        text += piece
        if end:
            break
        if not piece:
            raise Hidden
        address += len(piece)
    return text


def descriptor_path(thread: int, fd: int) -> bytes:
    """Empty for a descriptor that isn't open, with which the call fails."""
    try:
        return _as_named(
            os.readlink(b"/proc/%d/cwd" % thread if fd == AT_FDCWD else b"/proc/%d/fd/%d" % (thread, fd))
        )
    except FileNotFoundError:
        return b""
    except OSError:
        raise Hidden from None


def socket_protocol(thread: int, fd: int) -> bytes:
    """Such as TCPv6. Empty for what is no socket."""
    try:
        return os.getxattr(b"/proc/%d/fd/%d" % (thread, fd), "system.sockprotoname").rstrip(b"\0")
    except PermissionError:
        raise Hidden from None
    except OSError:
        return b""


def require_attached(folder: bytes) -> None:
    """The name of a removed folder says nothing of where ".." leads from it."""
    if folder.endswith(b" (deleted)"):
        raise Hidden


def _as_named(target: bytes) -> bytes:
    return target[1:] if target.startswith(b"/memfd:") else target


def resolve(thread: int, path: bytes, follow_last: bool) -> bytes:
    """As the caller would: /proc/self is its own, and the supervisor's entries are closed to it.

    What is no file, such as a pipe, comes back without a leading slash.
    """
    done, links = b"", 0
    parts = path.split(b"/")[::-1]
    while parts:
        part = parts.pop()
        if part in (b"", b"."):
            continue
        if part == b"..":
            done = done.rpartition(b"/")[0]
            continue
        here = done + b"/" + part
        if here in (b"/proc/self", b"/proc/thread-self"):
            done = b"/proc/%d" % thread if part == b"self" else b"/proc/%d/task/%d" % (thread, thread)
            continue
        target = _link_target(here) if (parts or follow_last) and links < _MAX_LINKS else b""
        if not target:
            done = here
            continue
        if parts and here.startswith(b"/proc/"):
            require_attached(target)
        if here.startswith(b"/proc/") and b":" in target and not target.startswith(b"/"):
            return target
        links += 1
        parts += target.split(b"/")[::-1]
        if target.startswith(b"/"):
            done = b""
    return done or b"/"


def _link_target(path: bytes) -> bytes:
    if path.startswith(b"/proc/1/"):
        return b""
    if len(path) >= _PAGE:
        raise Hidden  # Links can lead deeper than a path can say.
    try:
        target = os.readlink(path)
    except PermissionError:
        # The caller may have come past a closed folder by an open descriptor.
        if path.startswith((b"/tmp/", b"/dev/shm/")):
            raise Hidden from None
        return b""
    except OSError as error:
        if error.errno == errno.ENAMETOOLONG and path.startswith(b"/proc/"):
            raise Hidden from None
        return b""
    return _as_named(target) if path.startswith(b"/proc/") else target
