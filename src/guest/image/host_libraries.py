"""Runs on the host, and finds shared libraries by name, with all that they load.

The names come from packages, so only what the dynamic loader's cache lists can be found.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess

from image.from_host import SYSTEM_PATH, linked_libraries


def main(*names: str) -> None:
    ldconfig = shutil.which("ldconfig", path=SYSTEM_PATH)
    listing = subprocess.run([ldconfig, "-p"], capture_output=True, check=False).stdout if ldconfig else b""
    # The machine's own architecture comes first. One with `hwcap` needs a certain processor.
    cached = dict(
        reversed(re.findall(r"^\t(\S+) \((?![^)]*hwcap).*\) => (/.*)$", os.fsdecode(listing), re.MULTILINE))
    )
    found = [cached[name] for name in names if os.path.isfile(cached.get(name, ""))]
    for path in sorted({*found, *linked_libraries(found)}):
        print("library", path)
