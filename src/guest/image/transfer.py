"""How a program asks husk for something while it runs, and how files reach it."""

from __future__ import annotations

import json
import re
import sys
import tempfile
from collections.abc import Iterator
from typing import IO


def canonical(name: str) -> str:
    """Of a package, an extra or a group."""
    return re.sub(r"[-_.]+", "-", name).lower()


def tell(key: str, value: str) -> None:
    """Another's text stays on its line."""
    sys.__stdout__.write(f"{key} {' '.join(value.split())}\n")  # type: ignore[union-attr]
    sys.__stdout__.flush()  # type: ignore[union-attr]


def as_word(value: object) -> str:
    """JSON with no white space for tell() to change."""
    return json.dumps(value, separators=(",", ":")).replace(" ", "\\u0020")


def ask(topic: str, question: str = "") -> IO[bytes]:
    """Returns the stream that the reply comes on."""
    tell("ask", f"{topic} {question}")
    return sys.stdin.buffer


def files_in(stream: IO[bytes], scratch: str, step: str = "") -> Iterator[tuple[str, IO[bytes]]]:
    """Reads a line with a count, and for each file a line "SIZE NAME" and the bytes. Each lasts one turn."""
    count = int(stream.readline())
    for number in range(1, count + 1):
        size, name = stream.readline().decode().rstrip("\n").split(" ", 1)
        if step:
            tell("step", f"{step}: {number} of {count}, {name}")
        with tempfile.TemporaryFile(dir=scratch) as file:
            while left := int(size) - file.tell():
                file.write(stream.read(min(left, 1 << 20)) or sys.exit(f"{name} was cut short"))
            file.seek(0)
            yield name, file
