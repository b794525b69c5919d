"""slim.py FROM TO: lays the files of an image that husk built out as python:3.13-slim has them."""

from __future__ import annotations

import io
import re
import sys
import tarfile

VERSION = f"python3.{sys.version_info.minor}"
LEFT_OUT = re.compile(r"opt/husk(/|$)|.*__pycache__|usr/(local/)?bin/python|etc/hosts$|\.dockerenv$")
TEXTS = {
    # Debian's image names public servers here.
    "etc/resolv.conf": "nameserver 127.0.0.2\nnameserver 127.0.0.3\n",
    "etc/passwd": "root:x:0:0::/root:/bin/bash\nnobody:x:65534:65534::/nonexistent:/usr/sbin/nologin\n",
    "etc/group": "root:x:0:\nnogroup:x:65534:\n",
}
LINKS = {"usr/local/bin/python3": VERSION, "usr/local/bin/python": "python3"}

with tarfile.open(sys.argv[1]) as source, tarfile.open(sys.argv[2], "w") as target:
    for entry in source:
        content = source.extractfile(entry) if entry.isfile() else None
        if content and re.fullmatch(r"usr/(local/)?bin/python3", entry.name):
            entry.name = f"usr/local/bin/{VERSION}"
        elif LEFT_OUT.match(entry.name) or entry.name in TEXTS:
            continue
        entry.name = re.sub(r"^usr/lib/(?=python3)", "usr/local/lib/", entry.name)
        entry.pax_headers = {}
        if entry.name.endswith(f"/{VERSION}/json"):
            entry.mode = 0o700  # Unlike the real one: as a `COPY` under a strict umask leaves it.
        target.addfile(entry, content)
    for name, text in TEXTS.items():
        entry = tarfile.TarInfo(name)
        entry.size = len(text)
        target.addfile(entry, io.BytesIO(text.encode()))
    for name, destination in LINKS.items():
        entry = tarfile.TarInfo(name)
        entry.type, entry.linkname = tarfile.SYMTYPE, destination
        target.addfile(entry)
