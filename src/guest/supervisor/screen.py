"""Lets most calls on files go on after a look at the text of their paths, without resolving them.

The text says where a path leads as long as it has no ".." and no link lies on its way. Only `symlink` can put
one in the scratch space, and that is watched.
"""

from __future__ import annotations

import os
import sys

from supervisor import caller
from supervisor.caller import read_up_to
from supervisor.calls import PATH_ARGUMENTS, SCRATCH, WRITE_FLAGS, Call, NotablePaths
from supervisor.channel import Fields
from supervisor.workspace import WORK

TYPE_CHECKING = False
if TYPE_CHECKING:
    # Which arguments are the path, its folder (or -1) and the flags (or 0), what has to be allowed,
    # and the same for its other path.
    Layout = tuple[int, int, int, int, "Layout | None"]

# These folders are read-only, so no script has put a link there.
_LIBRARIES = (os.fsencode(sys.prefix).rstrip(b"/") + b"/lib/", b"/usr/lib/", b"/usr/local/lib/", b"/lib/")
_PLAIN_ARGUMENTS = {"folder", "open_flags", *PATH_ARGUMENTS}
_FROM_CWD = caller.AT_FDCWD & 0xFFFFFFFF
_MAX_KNOWN = 4096
_NOTHING, _READING, _ANYTHING = 1, 2, 3  # What may be done to a path unreported.


class Screen:
    def __init__(self) -> None:
        self.layouts: dict[int, Layout] = {}  # By number, for the calls that can pass.
        self._known: dict[bytes, int] = {}  # A relative path here starts from WORK.
        self.notable = NotablePaths(Fields(b""))
        self._links_made = False
        self._in_work = False  # Every process has the working directory that the job began with.

    def use(self, notable: NotablePaths) -> None:
        if notable is not self.notable:
            self.notable = notable
            self._known.clear()

    def adopt(self, calls: list[Call]) -> None:
        for call in calls:
            names = call.arguments
            if call.kind in ("open", "probe", "write") and _PLAIN_ARGUMENTS.issuperset(names):
                flags_at = names.index("open_flags") if "open_flags" in names else 0
                layout: Layout | None = None
                for index, name in enumerate(names):
                    if name in PATH_ARGUMENTS:
                        folder_at = index - 1 if index and names[index - 1] == "folder" else -1
                        layout = index, folder_at, flags_at, _ANYTHING if call.writes else _READING, layout
                        self.layouts[call.number] = layout

    def begin(self, main_pid: int) -> None:
        try:
            self._in_work = caller.descriptor_path(main_pid, caller.AT_FDCWD) == WORK
        except caller.Hidden:
            self._in_work = False

    def end(self) -> None:
        """The scratch space is emptied before any further job."""
        self._links_made = False
        self._known.clear()

    def note(self, call: Call) -> None:
        """Takes each call that didn't pass, before it happens. Renaming the working directory is one."""
        if call.kind == "symlink":
            self._links_made = True
            self._known.clear()
        elif call.kind == "chdir" or call.name.startswith("rename"):
            self._in_work = False

    def passes(self, thread: int, layout: Layout, values: tuple[int, ...]) -> bool:
        """This decides what a loop over files costs, so the usual way through it calls little."""
        path_at, folder_at, flags_at, needed, other = layout
        if flags_at and values[flags_at] & WRITE_FLAGS:
            needed = _ANYTHING
        try:
            path, whole, _ = read_up_to(thread, values[path_at], 256).partition(b"\0")
            if not whole or not path:  # An empty path means a file that is open already.
                return needed == _READING and whole != b""
            folder = _FROM_CWD if folder_at < 0 else values[folder_at] & 0xFFFFFFFF
            if not (self._in_work and folder == _FROM_CWD) and not path.startswith(b"/"):
                path = caller.descriptor_path(thread, caller.signed(folder)) + b"/" + path
                if not path.startswith(b"/"):  # The descriptor is no folder.
                    return False
        except caller.Hidden:
            return False
        allowed = self._known.get(path) or self._learn(path)
        return allowed >= needed and (not other or self.passes(thread, other, values))

    def _learn(self, path: bytes) -> int:
        if len(self._known) >= _MAX_KNOWN:
            self._known.clear()
        self._known[path] = allowed = self._judge(path if path.startswith(b"/") else WORK + b"/" + path)
        return allowed

    def _judge(self, path: bytes) -> int:
        if path.startswith(_LIBRARIES):
            return _NOTHING if b"/." in path or b"/ssl/" in path else _READING
        parts = [part for part in path.split(b"/") if part not in (b"", b".")]
        if self._links_made or not path.startswith(SCRATCH) or b".." in parts:
            return _NOTHING
        path = b"/" + b"/".join(parts)
        if self.notable.to_read(path):
            return _NOTHING
        return _READING if path == WORK or self.notable.to_write(path) else _ANYTHING
