"""Gives a job other streams than CPython has started with: stdin through a pipe, and buffered output."""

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


def new_buffers() -> "list[Any]":
    """Made ahead of the job: as objects of its own, they would cost it the whole shutdown."""
    # As at CPython's start, `open` chooses their size.
    buffers: list[Any] = [open(fd, "wb", closefd=False) for fd in (1, 2)]  # noqa: SIM115
    buffers[0].raw.name, buffers[1].raw.name = "<stdout>", "<stderr>"
    return buffers


def use_buffers(buffers: "list[Any]") -> None:
    del os.environ["PYTHONUNBUFFERED"]
    streams: list[Any] = [sys.__stdout__, sys.__stderr__]
    for text, buffer in zip(streams, buffers):
        text.__init__(buffer, text.encoding, text.errors, "\n", text is streams[1], False)
        text.mode = "w"
