"""The host's description of what to watch. src/seccomp/watched_calls.hpp explains the kinds and arguments."""

from __future__ import annotations

import os

from supervisor.channel import Fields

SCRATCH = (b"/tmp/", b"/dev/shm/")
WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
PATH_ARGUMENTS = ("path", "unfollowed_path")
TURN = 0.01  # How long a script's calls or signals may keep the supervisor from its other work, in seconds.


class Call:
    def __init__(self, description: bytes) -> None:
        number, self.name, self.kind, *self.arguments = description.decode().split()
        self.number = int(number)
        self.writes = self.kind in ("write", "symlink")
        self.denied = self.kind in ("denied", "hiding")


class NotablePaths:
    """Those in the scratch space that the host wants to hear of. It judges them more closely."""

    def __init__(self, request: Fields) -> None:
        self._sensitive = request.all("sensitive")
        self._first_names = tuple({part.split(b"/")[1] for part in self._sensitive})
        self._start_up = tuple(request.all("start_up"))
        self._above_start_up: set[bytes] = set()
        for path in self._start_up:
            while (path := path.rpartition(b"/")[0]) and path not in self._above_start_up:
                self._above_start_up.add(path)

    def to_read(self, path: bytes) -> bool:
        for name in path.split(b"/"):
            if name.startswith(self._first_names):  # Few do, and this is quicker than the search.
                return any(part in path + b"/" for part in self._sensitive)
        return False

    def to_write(self, path: bytes) -> bool:
        return path in self._above_start_up or (path + b"/").startswith(self._start_up)
