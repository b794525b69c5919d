"""Unpacks a source archive, which may be hostile, in the container that builds it."""

from __future__ import annotations

import os
import shutil
import tarfile
import zipfile
from typing import IO

SIZE_LIMIT = 1 << 30
COUNT_LIMIT = 100_000


class Unpacker:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.size = 0
        self.count = 0

    def inside(self, name: str, what: str) -> str:
        path = os.path.realpath(os.path.join(self.folder, name))
        if not (path + "/").startswith(self.folder + "/"):
            raise ValueError(f"its {what} leads out of its folder")
        return path

    def place(self, name: str, size: int) -> str:
        self.size += size
        self.count += 1
        if self.size > SIZE_LIMIT or self.count > COUNT_LIMIT:
            raise ValueError(f"it holds more than {SIZE_LIMIT >> 30} GiB or {COUNT_LIMIT:,} files")
        path = self.inside(name, f"file {name[:200]!a}")
        os.makedirs(os.path.dirname(path), exist_ok=True)
        return path

    def from_zip(self, archive: zipfile.ZipFile) -> None:
        for entry in archive.infolist():
            path = self.place(entry.filename, entry.file_size)
            if not entry.is_dir():
                write(path, archive.open(entry), entry.external_attr >> 16)

    def from_tar(self, archive: tarfile.TarFile) -> None:
        for entry in archive:
            path, shown = self.place(entry.name, entry.size), ascii(entry.name[:200])
            if entry.issym():
                self.inside(os.path.join(os.path.dirname(path), entry.linkname), f"link {shown}")
                os.symlink(entry.linkname, path)
            elif entry.islnk():
                os.link(self.inside(entry.linkname, f"link {shown}"), path)
            elif entry.isdir():
                os.makedirs(path, exist_ok=True)
            elif entry.isfile() and (content := archive.extractfile(entry)):
                write(path, content, entry.mode)
                # Builds compare times to see what to generate again, and a wheel can't hold one before 1980.
                os.utime(path, (max(entry.mtime, 86400 * 366 * 10),) * 2)
            else:
                raise ValueError(f"its file {shown} is a device or a pipe")


def write(path: str, content: IO[bytes], mode: int) -> None:
    with open(path, "wb") as file:
        shutil.copyfileobj(content, file, 1 << 20)
    os.chmod(path, 0o755 if mode & 0o111 else 0o644)


def unpack(name: str, file: IO[bytes], folder: str) -> str:
    """Returns the project's folder."""
    os.mkdir(folder)
    if name.lower().endswith(".zip"):
        Unpacker(folder).from_zip(zipfile.ZipFile(file))
    else:
        with tarfile.open(fileobj=file) as archive:
            Unpacker(folder).from_tar(archive)
    tops = [os.path.join(folder, name) for name in os.listdir(folder) if not name.startswith("._")]
    return tops[0] if len(tops) == 1 and os.path.isdir(tops[0]) else folder
