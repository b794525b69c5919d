"""Says what a watched call is aimed at, if that could matter."""

from __future__ import annotations

import os

from supervisor import caller
from supervisor.calls import PATH_ARGUMENTS, SCRATCH, WRITE_FLAGS, Call, NotablePaths
from supervisor.constants import SCRIPT_ID
from supervisor.system import SCRIPT_USER

_MAP_ANONYMOUS = 0x20
_PROT_WRITE = 2
_RESOLVE_IN_ROOT = 0x10
_AF_UNIX = b"\1\0"
_MAX_WORDS = 64
_MMSGHDR_SIZE = 64


class Arguments:
    """`fields` is for the host, and `matters` is whether to send it."""

    def __init__(self, thread: int, call: Call, values: tuple[int, ...], notable: NotablePaths) -> None:
        self._thread = thread
        self._call = call
        self._kind = call.kind
        self._values = values
        self._notable = notable
        self._folder = caller.AT_FDCWD
        self._given = b""
        self._paths: list[bytes] = []
        self._addresses = 0
        self._writes = call.writes
        self.fields: dict[str, object] = {}
        self.matters = False

    def read(self) -> None:
        for index, argument in enumerate(self._call.arguments):
            value = self._values[index]
            if argument == "folder":
                self._folder = caller.signed(value)
            elif argument in PATH_ARGUMENTS:
                self._path(caller.string(self._thread, value), argument == "path")
            elif argument == "open_file" and not (self._kind == "code" and self._values[3] & _MAP_ANONYMOUS):
                self._paths.append(caller.descriptor_path(self._thread, caller.signed(value)))
            elif argument == "open_flags":
                self._flags(value)
            elif argument == "open_how":
                self._flags(caller.word(self._thread, value))
                if caller.word(self._thread, value + 16) & _RESOLVE_IN_ROOT:
                    raise caller.Hidden
            elif argument == "user" and caller.signed(value) not in (-1, SCRIPT_ID, SCRIPT_USER):
                self.fields["id"], self.matters = value & 0xFFFFFFFF, True
            elif argument == "argv":
                self._words(value)
            elif argument == "socket":
                self._socket(caller.signed(value))
            elif argument == "address":
                self._address(value, caller.signed(self._values[index + 1]))
            elif argument == "buffer":
                self._data(value, caller.signed(self._values[index + 1]))
            elif argument == "message":
                self._messages(value, 1)
            elif argument == "messages":
                self._messages(value, self._values[index + 1] & 0xFFFFFFFF)
        if self._kind not in ("network", "identity"):
            self._judge_paths()

    def _path(self, path: bytes, follow_last: bool) -> None:
        if not path.startswith(b"/"):
            start = caller.descriptor_path(self._thread, self._folder)
            if not start.startswith(b"/"):
                self._given = start
                self._paths.append(start)
                return
            if path:
                caller.require_attached(start)
            path = start + b"/" + path if path else start
        self._given = path
        self._paths.append(caller.resolve(self._thread, path, follow_last))

    def _flags(self, flags: int) -> None:
        self._writes = bool(flags & WRITE_FLAGS)
        if not flags & os.O_WRONLY:
            self.fields["reads"] = 1

    def _words(self, address: int) -> None:
        for index in range(_MAX_WORDS if address else 0):
            if not (pointer := caller.word(self._thread, address + 8 * index)):
                break
            self.fields[f"word{index}"] = caller.string(self._thread, pointer)

    def _socket(self, fd: int) -> None:
        if protocol := caller.socket_protocol(self._thread, fd):
            self.fields.update(socket=caller.descriptor_path(self._thread, fd), protocol=protocol)
            self.matters = True

    def _address(self, address: int, size: int) -> None:
        if address and size > 0:
            packed = caller.read(self._thread, address, min(size, 128))
            if packed.startswith(_AF_UNIX) and (name := packed[2:].partition(b"\0")[0]):
                self._path(name, True)
                packed = _AF_UNIX + self._paths[-1]
            self.fields[f"address{self._addresses}"] = packed.hex()
            self._addresses += 1
            self.matters = True

    def _data(self, address: int, size: int) -> None:
        """Only what could be a DNS query, which has one question and no answer."""
        if 16 < size <= 512 and "data" not in self.fields:
            data = caller.read(self._thread, address, size)
            if data[4:8] == b"\0\1\0\0":
                self.fields["data"], self.matters = data.hex(), True

    def _messages(self, address: int, count: int) -> None:
        for index in range(count):
            if index >= 1024:  # The kernel sends no more.
                break
            if self._addresses >= _MAX_WORDS:
                raise caller.Hidden
            name, size, pieces, length = memoryview(
                caller.read(self._thread, address + _MMSGHDR_SIZE * index, 32)
            ).cast("Q")
            self._address(name, caller.signed(size))
            if length:
                self._data(*memoryview(caller.read(self._thread, pieces, 16)).cast("Q"))

    def _judge_paths(self) -> None:
        paths = self._paths
        if self._kind == "code":  # Code from the image is a library being loaded.
            self.matters = (
                not paths or not paths[0].startswith(b"/") or paths[0].startswith((*SCRATCH, b"/dev/"))
            )
            self.matters |= bool(self._values[2] & _PROT_WRITE)
        elif self._kind == "exec" or (
            self._writes
            and any(not (path + b"/").startswith(SCRATCH) or self._notable.to_write(path) for path in paths)
        ):
            self.matters = True
        else:
            names = b"/\0".join([*paths, self._given, b""])
            self.matters |= b"/proc/1/" in names or self._notable.to_read(names)
        if self.matters:
            self.fields.update({f"path{index}": path for index, path in enumerate(paths)}, given=self._given)
            self.fields["writes"] = 1 if self._writes else None
            if paths:
                self.fields.update(
                    exists=int(os.access(paths[0], os.F_OK)), readable=int(os.access(paths[0], os.R_OK))
                )
