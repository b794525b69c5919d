"""Runs on the host, and reads the [build-system] of a source archive, as an image may have no tomllib."""

from __future__ import annotations

from image.documents import answer, parse_toml, strings, table
from image.transfer import as_word, tell


def read(text: str) -> None:
    system = table(parse_toml(text), "build-system")
    requires = strings(system.get("requires", ["setuptools>=40.8.0"]), "`requires`")
    backend = {
        "name": system.get("build-backend", "setuptools.build_meta:__legacy__"),
        "path": strings(system.get("backend-path", []), "`backend-path`"),
        "requires": requires,
    }
    tell("backend", as_word(backend))


def main() -> None:
    answer(read)
