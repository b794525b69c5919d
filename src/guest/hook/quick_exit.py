"""Spares a pool's interpreter its shutdown, where nothing could come of it.

At its exit CPython takes apart all that its start-up built, which for a short job takes longer than the job.
So the last `atexit` handler chooses among three ends:

- If the job has anything that needs finalizing, the whole shutdown.
- If its exit code is known for certain, C's `exit`, once Python's streams are flushed.
- Otherwise the shutdown, which passes over what was frozen before the job.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

MANY_BLOCKS = 200_000  # Listing more objects than this would cost time and memory.
RETURN = compile("", "", "exec").co_code[-2]  # The last instruction of any module.
# Through ctypes a script can give the shutdown any work.
STANDARD: "frozenset[str]" = getattr(sys, "stdlib_module_names", frozenset()) - {"ctypes", "_ctypes"}


def descriptors() -> int:
    return len(os.listdir("/proc/self/fd"))


class QuickExit:
    def __init__(self, native: "Any", imported: "set[str]", let_go: "Callable[[], None]") -> None:
        """`imported` is kept up with the modules that the job loads. `let_go` drops the warm ones."""
        self._gc = native.import_unseen("gc")
        # Python 3.9 keeps the handlers in the module, so the job has to get the same one.
        atexit = native.import_unseen("atexit") if sys.version_info >= (3, 10) else __import__("atexit")
        self._references = native.import_unseen("_weakref")
        self._exit = native.function("exit")
        self._imported = imported
        self._let_go = let_go
        self._streams = sys.stdout, sys.stderr
        self._threads = sys.modules["_thread"]._count
        self._script: FrameType | None = None
        self._code: int | None = None
        # Handlers run in reverse order. The development mode has things to say at the shutdown.
        self._may_skip = not (atexit._ncallbacks() or sys.flags.verbose or sys.flags.dev_mode)
        atexit.register(self._at_exit)

    def freeze(self, preloaded: bool) -> None:
        self._may_skip &= not preloaded  # A C extension can have work to do at the shutdown.
        self._imported.clear()
        self._blocks = sys.getallocatedblocks()
        self._descriptors = descriptors() - 3  # Three are husk's.
        self._gc.freeze()
        self._unfrozen: list[object] = []  # Unless the job has frozen its own objects.

    def expect(self, code: int) -> None:
        """For whoever runs the job in CPython's place."""
        self._code = code

    def follow_script(self) -> None:
        sys.setprofile(self._catch_script)

    def _catch_script(self, frame: "FrameType", event: str, _: object) -> None:
        if frame.f_back is None and event == "call" and frame.f_globals.get("__name__") == "__main__":
            sys.setprofile(None)
            self._script = frame

    def _exit_code(self) -> "int | None":
        """A SystemExit leaves no trace of its code, and `sys.excepthook` can raise one."""
        script, self._script = self._script, None
        if script is None:
            return self._code
        return 0 if script.f_code.co_code[script.f_lasti] == RETURN else None

    def _needs_finalizing(self) -> bool:
        if sys.getallocatedblocks() > self._blocks + MANY_BLOCKS:
            return True
        # The collector doesn't know every object of a C module's.
        if self._imported and descriptors() > self._descriptors:
            return True
        objects: list[Any] = self._gc.get_objects()
        kinds: set[Any] = set(map(type, objects))
        if id(self._unfrozen) not in map(id, objects):
            return True
        for kind in kinds.copy():
            if issubclass(kind, type):  # An instance with no attributes may not be tracked, but its class is.
                kinds.update(one for one in objects if type(one) is kind)
            elif issubclass(kind, self._references.ReferenceType):
                references: list[Any] = [one for one in objects if type(one) is kind]
                callbacks = (one.__callback__ for one in references)
                if any(one and one.__name__ != "_destroy" for one in callbacks):  # That is abc's.
                    return True
            elif kind in (self._references.ProxyType, self._references.CallableProxyType):
                return True
        return any("__del__" in vars(base) for kind in kinds for base in kind.__mro__)

    def _thaw(self) -> None:
        """What is frozen or kept warm may be all that holds one of the job's objects. Its finalizer would
        then run after the modules that it needs are gone, or never."""
        self._gc.unfreeze()
        self._let_go()

    def _at_exit(self) -> None:
        try:
            code = self._exit_code()
            if self._needs_finalizing():
                self._thaw()
            elif (
                code is not None
                and self._may_skip
                and not self._threads()
                and sys.stdout is self._streams[0]
                and sys.stderr is self._streams[1]
                and all(name.partition(".")[0] in STANDARD for name in self._imported)
            ):
                sys.stdout.flush()
                sys.stderr.flush()
                self._exit(code)
        except BaseException:  # The job may have broken anything that this uses.
            self._thaw()
