"""Lets an interpreter that was started for one script run one of another name.

CPython reads the name from its configuration once more after the hook has returned, and offers no way to set
it. The struct's layout differs between versions, so the member is found by what it points to.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_WORDS = 96  # PyConfig has fewer, and is part of a far larger struct.


def find_setter(native: "Any") -> "Callable[[bytes], None] | None":
    try:
        config = native.python_function("_Py_GetConfig")()
        decode = native.python_function("Py_DecodeLocale")
    except OSError:
        return None
    name = b"".join(ord(one).to_bytes(4, sys.byteorder) for one in sys.argv[0] + "\0")  # As C's wchar_t.
    write = native.function("write")
    source, sink = os.pipe()
    members = []
    for member in map(native.Word.from_address, range(config, config + 8 * _WORDS, 8)):
        # The kernel copies from the address, since most members aren't one.
        if (count := write(sink, member, len(name))) > 0 and os.read(source, count) == name:
            members.append(member)
    os.close(source)
    os.close(sink)
    if len(members) != 1:
        return None
    first = os.fsencode(sys.argv[0])

    def rename(script: bytes) -> None:
        if script != first:
            members[0].value = decode(script, None)

    return rename
