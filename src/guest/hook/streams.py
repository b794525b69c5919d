"""Gives a job other streams than CPython has started with: stdin through a pipe, and buffered output."""

import io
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
    files = [io.FileIO(1, "wb", closefd=False), io.FileIO(2, "wb", closefd=False)]
    files[0].name, files[1].name = "<stdout>", "<stderr>"
    return [io.BufferedWriter(file) for file in files]


def use_buffers(buffers: "list[Any]") -> None:
    del os.environ["PYTHONUNBUFFERED"]
    streams: list[Any] = [sys.__stdout__, sys.__stderr__]
    for text, buffer in zip(streams, buffers):
        text.__init__(buffer, text.encoding, text.errors, "\n", text is streams[1], False)
        text.mode = "w"
