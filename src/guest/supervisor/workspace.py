"""The working directory: files going in before a job, and coming out after it."""

from __future__ import annotations

import os
import stat
import time

from supervisor import paths
from supervisor.channel import CHUNK, Channel, Failure, Fields, encode
from supervisor.constants import DATA, FILE, MAX_DEPTH, MAX_PATH, SKIPPED
from supervisor.system import AsScript, write_all

WORK = b"/tmp/work"
HOME = b"/tmp/home"

_TEST = b"/tmp/test.py"
_FEW = 16


def _fingerprint(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _checksum(name: bytes) -> int:
    """A write through a memory mapping changes none of a file's times on a tmpfs."""
    value = 0
    with paths.reader(WORK + b"/" + name) as file:
        while data := file.read(CHUNK):
            value = hash((value, data))
    return value


class Workspace:
    def __init__(self) -> None:
        with AsScript():
            paths.at(os.mkdir, WORK)
            paths.at(os.mkdir, HOME)
        self.given: dict[bytes, tuple[tuple[int, ...], int]] = {}
        self._name = b""
        self._fd = -1
        self._missing = 0

    def add(self, kind: int, payload: bytes) -> None:
        """Takes a FOLDER, FILE or DATA frame. The host has checked the names, and sends parents first."""
        try:
            with AsScript():
                if kind == DATA:
                    self._missing -= len(payload)
                    write_all(self._fd, payload)
                elif kind == FILE:
                    fields = Fields(payload)
                    self._name, self._missing = fields["name"], int(fields["size"])
                    self._fd = paths.at(
                        os.open, WORK + b"/" + self._name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644
                    )
                else:
                    paths.at(os.mkdir, WORK + b"/" + payload)
                    return
                if not self._missing:
                    self._close()
        except OSError as error:
            raise Failure("files", f"{os.fsdecode(self._name)!r}: {error.strerror}") from None

    def _close(self) -> None:
        # File times are coarse. Backdated, a write in the same tick still shows as a change.
        earlier = time.time() - 1
        os.utime(self._fd, (earlier, earlier))
        self.given[self._name] = _fingerprint(os.fstat(self._fd)), _checksum(self._name)
        os.close(self._fd)


class Collection:
    """Sends what the job made or changed. Its processes are dead, so nothing changes under the walk.

    The caps keep an honest transfer small. The host enforces them again.
    """

    def __init__(self, workspace: Workspace, request: Fields, channel: Channel) -> None:
        self._given = workspace.given
        self._channel = channel
        self._wanted = request["collect"] == b"1"
        self._files_left = int(request["max_files"])
        self._bytes_left = int(request["max_bytes"])
        self._version_control = set(request.all("version_control"))
        self._max_listed = int(request["max_skipped"])
        self._listed: dict[str, int] = {}  # By reason.
        self._own = {WORK, _TEST} if request["test"] == b"1" else {WORK}
        self.unlisted = 0
        self._visited = 0

    @property
    def found_much(self) -> bool:
        return self._visited > _FEW or bool(self._listed)

    def send(self) -> None:
        with AsScript():
            self._send_working_directory()
            if self._anything_elsewhere():
                from supervisor import strays

                named, more = strays.find(self._own)
                self.unlisted += more
                for path in named:
                    self._skip(path, "elsewhere")

    def _anything_elsewhere(self) -> bool:
        try:
            beside = {b"/tmp/" + name for name in paths.listdir(b"/tmp")} - self._own
            return bool(beside != {HOME} or paths.listdir(HOME) or paths.listdir(b"/dev/shm"))
        except OSError:
            return True

    def _send_working_directory(self) -> None:
        try:
            replaced = not stat.S_ISDIR(paths.at(os.lstat, WORK).st_mode)
        except FileNotFoundError:
            return
        if replaced:
            self._skip(b".", "not_regular")
            return
        # Breadth first, so that a crowded subfolder doesn't use up the caps before the top one is done.
        folders = [b""]
        for folder in folders:
            paths.at(os.chmod, WORK + b"/" + folder, 0o700)
            for name in sorted(paths.listdir(WORK + b"/" + folder)):
                if self._visit(folder + name):
                    folders.append(folder + name + b"/")

    def _visit(self, name: bytes) -> bool:
        """True for a folder to enter."""
        self._visited += 1
        status = paths.at(os.lstat, WORK + b"/" + name)
        if len(name) > MAX_PATH or name.count(b"/") >= MAX_DEPTH:
            self._skip(name, "too_deep" if self._wanted else "not_requested")
        elif stat.S_ISDIR(status.st_mode):
            return True
        elif not stat.S_ISREG(status.st_mode):
            self._skip(name, "link" if stat.S_ISLNK(status.st_mode) else "not_regular")
        elif (
            (given := self._given.get(name))
            and given[0] == _fingerprint(status)
            and given[1] == _checksum(name)
        ):
            pass
        elif not self._wanted:
            self._skip(name, "not_requested")
        elif not self._version_control.isdisjoint(name.lower().split(b"/")):
            self._skip(name, "version_control")  # The host would refuse it, after it had used up the caps.
        elif not self._files_left:
            self._skip(name, "too_many")
        elif status.st_size > self._bytes_left:
            self._skip(name, "too_large")
        else:
            self._send_file(name, status)
        return False

    def _send_file(self, name: bytes, status: os.stat_result) -> None:
        self._files_left -= 1
        self._bytes_left -= status.st_size
        if not status.st_mode & stat.S_IRUSR:
            paths.at(os.chmod, WORK + b"/" + name, 0o600)
        self._channel.send(FILE, encode({"name": name, "size": status.st_size}))
        with paths.reader(WORK + b"/" + name) as file:
            while data := file.read(CHUNK):
                self._channel.send(DATA, data)
                if self._channel.congested:
                    self._channel.flush(CHUNK)

    def _skip(self, name: bytes, reason: str) -> None:
        self._listed[reason] = self._listed.get(reason, 0) + 1
        if self._listed[reason] <= self._max_listed:
            self._channel.send(SKIPPED, encode({"name": name, "reason": reason}))
            if self._channel.congested:
                self._channel.flush(CHUNK)
        else:
            self.unlisted += 1
