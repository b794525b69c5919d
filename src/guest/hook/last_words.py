"""Gets buffered output out of a job that has reached its time limit.

The supervisor signals the job just before it kills it. The handler is a C function, since one of Python's
wouldn't run during a long call into C, such as a huge power. It may find the interpreter in any state, but
the worst that can come of that is the end that is due anyway.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_kept: "list[object]" = []


def flush_and_exit() -> None:
    for stream in (sys.stdout, sys.__stdout__, sys.stderr):
        try:
            # The buffer first: in the middle of a write it refuses, and the text above it would be dropped.
            getattr(stream, "buffer", stream).flush()  # type: ignore[union-attr]
            stream.flush()  # type: ignore[union-attr]
        except RuntimeError:
            return  # The signal comes again.
        except BaseException:
            pass
    os._exit(1)


def prepare(native: "Any", signal: int) -> "Callable[[], object]":
    """Returns what sets the handler."""
    _kept.append(native.callback(flush_and_exit))
    set_handler = native.function("signal")
    return lambda: set_handler(signal, _kept[0])
