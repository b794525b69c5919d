"""Gives a job a stdin that follows through a pipe, in place of the file that CPython has started with."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def read_from(pipe: int) -> None:
    """The objects stay, for a preloaded module that holds one. They have to learn that it can't seek."""
    os.dup2(pipe, 0)
    text: Any = sys.stdin
    raw = type(text.buffer.raw)(0, "rb", closefd=False)
    raw.name = "<stdin>"
    text.buffer.__init__(raw)
    text.__init__(text.buffer, text.encoding, text.errors, "\n", text.line_buffering, text.write_through)
