"""Reads, writes and lists a session's files, which its processes may be changing meanwhile.

A link could lead the supervisor to what only it may open, such as its own entries in /proc. So each path is
walked one name at a time, and no link is followed. The host has made the paths absolute, with no "..".
"""

from __future__ import annotations

import errno
import os
import stat

from supervisor import paths, strays
from supervisor.channel import CHUNK, Channel, Fields, encode
from supervisor.constants import DATA, DONE, LISTING, MAX_DEPTH, MAX_LISTING
from supervisor.errands import as_script
from supervisor.system import AsScript, write_all
from supervisor.workspace import WORK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_KINDS = {stat.S_IFREG: b"f", stat.S_IFDIR: b"d", stat.S_IFLNK: b"l"}
_CUT_OFF = b"! 0 0 .\0"


def _refuse(code: int) -> OSError:
    return OSError(code, os.strerror(code))


def _enter(name: bytes | str, folder: int) -> int:
    """With O_DIRECTORY, gVisor would follow a link in spite of O_NOFOLLOW."""
    fd = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY, dir_fd=folder)
    if not stat.S_ISDIR(os.fstat(fd).st_mode):
        os.close(fd)
        raise _refuse(errno.ENOTDIR)
    return fd


def _open_folder(path: bytes, make: bool = False) -> int:
    fd = os.open(b"/", os.O_RDONLY)
    for name in filter(None, path.split(b"/")):
        try:
            try:
                if not stat.S_ISDIR(mode := os.lstat(name, dir_fd=fd).st_mode):
                    raise _refuse(errno.ELOOP if stat.S_ISLNK(mode) else errno.ENOTDIR)
            except FileNotFoundError:
                if make:
                    os.mkdir(name, dir_fd=fd)
            below = _enter(name, fd)
        finally:
            os.close(fd)
        fd = below
    return fd


def _require_regular(mode: int) -> None:
    if not stat.S_ISREG(mode):
        raise _refuse(
            {stat.S_IFDIR: errno.EISDIR, stat.S_IFLNK: errno.ELOOP}.get(stat.S_IFMT(mode), errno.EINVAL)
        )


def _open_file(path: bytes, new_size: int | None) -> int:
    """For reading, or for writing so many bytes. A file that there is no room to replace stays whole."""

    def errand() -> tuple[bytes, list[int]]:
        above, _, name = path.rpartition(b"/")
        folder = _open_folder(above, make=new_size is not None)
        try:
            try:
                status = os.lstat(name or b".", dir_fd=folder)
                _require_regular(status.st_mode)
                freed = status.st_blocks * 512
            except FileNotFoundError:
                freed = 0
            if new_size and new_size > (room := os.fstatvfs(folder)).f_bavail * room.f_frsize + freed:
                raise _refuse(errno.ENOSPC)
            flags = os.O_RDONLY if new_size is None else os.O_WRONLY | os.O_CREAT | os.O_TRUNC
            return b"", [os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o644, dir_fd=folder)]
        finally:
            os.close(folder)

    (fd,) = as_script(errand)[1]
    if not stat.S_ISREG(os.fstat(fd).st_mode):
        os.close(fd)
        raise _refuse(errno.EINVAL)
    return fd


def _stamp(status: os.stat_result) -> int:
    return hash((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)) >> 1 & 2**62 - 1


def _finish(channel: Channel, error: OSError | None, **more: object) -> None:
    channel.send(
        DONE, encode({"error": errno.errorcode.get(error.errno or 0, "EIO") if error else None, **more})
    )


def send_file(request: Fields, channel: Channel) -> None:
    room = int(request["limit"])
    try:
        with open(_open_file(request["path"], None), "rb", 0) as file:
            if os.fstat(file.fileno()).st_size > room:
                raise _refuse(errno.EFBIG)
            while data := file.read(CHUNK):
                if (room := room - len(data)) < 0:
                    raise _refuse(errno.EFBIG)
                channel.send(DATA, data)
                if channel.congested:
                    channel.flush(CHUNK)
    except OSError as error:
        return _finish(channel, error)
    return _finish(channel, None)


def take_file(request: Fields, channel: Channel) -> None:
    """Its data follows in any case."""
    missing, fd, failure = int(request["size"]), -1, None
    try:
        fd = _open_file(request["path"], missing)
    except OSError as error:
        failure = error
    while missing and (frame := channel.receive()):
        missing -= len(frame[1])
        try:
            if not failure:
                write_all(fd, frame[1])
        except OSError as error:
            failure = error
    _finish(channel, failure, stamp=None if failure else _stamp(os.fstat(fd)))
    if fd >= 0:
        os.close(fd)


class _Listing:
    """Entries of a kind, a size, a stamp and a path. A folder that isn't entered has the kind `D` if it is
    too deep, and `U` if it can't be read."""

    def __init__(self, passed_over: Callable[[bytes], bool]) -> None:
        self._passed_over = passed_over
        self._entries = bytearray()

    def of(self, top: bytes) -> tuple[bytes, list[int]]:
        self._add_folder(_open_folder(top), b"", 0)
        return bytes(self._entries) + (_CUT_OFF if len(self._entries) > MAX_LISTING else b""), []

    def _add_folder(self, fd: int, prefix: bytes, depth: int) -> None:
        try:
            with os.scandir(fd) as found:
                for entry in found:
                    if len(self._entries) > MAX_LISTING:
                        return
                    path = prefix + os.fsencode(entry.name)
                    if not self._passed_over(path):
                        self._add(fd, entry, path, depth)
        finally:
            os.close(fd)

    def _add(self, folder: int, entry: os.DirEntry[str], path: bytes, depth: int) -> None:
        try:
            status = entry.stat(follow_symlinks=False)
            kind = _KINDS.get(stat.S_IFMT(status.st_mode), b"o")
            if kind != b"d":
                self._entries += b"%s %d %d %s\0" % (kind, status.st_size, _stamp(status), path)
                return
            if depth < MAX_DEPTH:
                self._add_folder(_enter(entry.name, folder), path + b"/", depth + 1)
            else:
                kind = b"D"
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError:
            kind = b"U"
        self._entries += b"%s 0 0 %s\0" % (kind, path)


def _is_cache_elsewhere(path: bytes) -> bool:
    return not path.startswith(b"work/") and strays.is_cache(b"/tmp/" + path)


def list_scratch() -> bytes:
    """All of /tmp, so that the host can also name what was left outside the working directory."""
    try:
        return as_script(lambda: _Listing(_is_cache_elsewhere).of(b"/tmp"))[0]
    except OSError:
        return _CUT_OFF


def send_listing(listing: bytes, channel: Channel) -> None:
    for start in range(0, len(listing), CHUNK):
        channel.send(LISTING, listing[start : start + CHUNK])


def send_folder(request: Fields, channel: Channel) -> None:
    top = request["path"]
    kernels = (b"proc", b"sys") if top == b"/" else ()
    try:
        send_listing(as_script(lambda: _Listing(kernels.__contains__).of(top))[0], channel)
    except OSError as error:
        return _finish(channel, error)
    return _finish(channel, None)


def restore_folder(folder: bytes) -> None:
    """With no process of the session's alive."""
    with AsScript():
        try:
            if stat.S_ISDIR(mode := paths.at(os.lstat, folder).st_mode):
                if mode & 0o700 != 0o700:
                    paths.at(os.chmod, folder, 0o755)
                return
            paths.at(os.unlink, folder)
        except FileNotFoundError:
            pass
        paths.at(os.mkdir, folder)


class SpareRoom:
    """Holds back what a new interpreter needs of /tmp, which a cell may fill. It is free within a `with`."""

    def __init__(self) -> None:
        self._files: list[int] = []
        self.__exit__()

    def __enter__(self) -> None:
        while self._files:
            os.close(self._files.pop())

    def __exit__(self, *_: object) -> None:
        try:
            for size in (1 << 15, 0, 0):
                name = WORK + b"." + os.urandom(8).hex().encode()
                self._files.append(paths.at(os.open, name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0))
                paths.at(os.unlink, name)
                write_all(self._files[-1], bytes(size))
        except OSError:
            pass
