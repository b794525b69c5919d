"""A root file system, planned from files of the host and then written as a tar archive."""

from __future__ import annotations

import hashlib
import io
import os
import tarfile
from collections.abc import Callable

MERGED = ("/bin", "/sbin", "/lib", "/lib64")


def beneath(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder.rstrip("/") + "/")


def merged(path: str) -> str:
    """The one name of a file in the image, where /bin and its like are links into /usr."""
    path = os.path.normpath(path)
    return "/usr" + path if any(beneath(path, folder) for folder in MERGED) else path


class RootFs:
    """Owned by root and readable by anyone, whatever the host's modes. A name's first use wins."""

    def __init__(self) -> None:
        self.folders = {"/tmp": 0o1777}
        self.copies: dict[str, str] = {}
        self.texts: dict[str, str] = {}
        self.links = {folder: "usr" + folder for folder in MERGED}
        self.first_names: dict[str, str] = {}
        for folder in MERGED:
            self.add_folder(folder)

    def add_folder(self, path: str) -> None:
        path = merged(path)
        while path != "/":
            self.folders.setdefault(path, 0o755)
            path = os.path.dirname(path)

    def _claim(self, path: str) -> bool:
        self.add_folder(os.path.dirname(path))
        return not any(path in taken for taken in (self.folders, self.copies, self.texts, self.links))

    def add_text(self, path: str, text: str) -> None:
        if self._claim(path):
            self.texts[path] = text

    def add_link(self, path: str, target: str) -> None:
        if self._claim(path):
            self.links[path] = os.path.relpath(target, os.path.dirname(path))

    def add_copy(self, path: str, source: str) -> None:
        """Follows links. A file's second name becomes a link to its first."""
        path, source = merged(path), os.path.realpath(source)
        if source in self.first_names:
            self.add_link(path, self.first_names[source])
        elif os.path.isfile(source) and self._claim(path):
            self.copies[path] = source
            self.first_names[source] = path

    def add_tree(self, path: str, source: str, wanted: Callable[[str], bool]) -> None:
        for folder, folders, files in os.walk(source):
            folders[:] = sorted(filter(wanted, folders))
            for name in sorted(filter(wanted, files)):
                file = os.path.join(folder, name)
                self.add_copy(os.path.join(path, os.path.relpath(file, source)), file)

    def digest(self) -> str:
        """Changes when the archive would."""
        stats = {path: os.stat(source) for path, source in self.copies.items()}
        stamps = {path: (stat.st_size, stat.st_mtime_ns, stat.st_ino) for path, stat in stats.items()}
        return hashlib.sha256(ascii((stamps, self.copies, self.texts, self.links)).encode()).hexdigest()

    def write(self, archive: str, edit: Callable[[str, bytes], bytes]) -> None:
        """`edit` gets each copied file's path on the host and its content, and returns what to store."""
        with tarfile.open(archive, "w", format=tarfile.GNU_FORMAT) as tar:

            def put(path: str, kind: bytes, mode: int, content: bytes = b"", mtime: int = 0) -> None:
                entry = tarfile.TarInfo(path.lstrip("/"))
                entry.type, entry.mode, entry.size, entry.mtime = kind, mode, len(content), mtime
                entry.linkname = self.links.get(path, "")
                tar.addfile(entry, io.BytesIO(content))

            for path, mode in sorted(self.folders.items()):
                put(path, tarfile.DIRTYPE, mode)
            for path in self.links:
                put(path, tarfile.SYMTYPE, 0o777)
            for path, text in self.texts.items():
                put(path, tarfile.REGTYPE, 0o644, os.fsencode(text))
            for path, source in self.copies.items():
                stat = os.stat(source)
                with open(source, "rb") as file:
                    content = edit(source, file.read())
                # Bytecode is valid only while its source keeps its time.
                put(
                    path,
                    tarfile.REGTYPE,
                    0o755 if stat.st_mode & 0o111 else 0o644,
                    content,
                    int(stat.st_mtime),
                )
