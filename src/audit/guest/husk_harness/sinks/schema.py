"""Finds the definition of a table that the scratch database lacks."""

from __future__ import annotations

import ast
import contextlib
import re
import sqlite3
import sys
from collections.abc import Iterator

from .. import plan, sources


def _texts_in(path: str) -> Iterator[str]:
    if path.endswith(".sql"):
        yield sources.read(path).decode(errors="replace")
        return
    with contextlib.suppress(SyntaxError, ValueError):
        nodes = ast.walk(sources.scopes(path)[0].node)
        yield from (
            node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)
        )


def definitions(table: str) -> Iterator[tuple[str, str]]:
    """CREATE TABLE statements, the likeliest first, each with where it is from."""
    start = re.compile(rf"""CREATE\s+TABLE\s+(IF\s+NOT\s+EXISTS\s+)?["`\[]?{re.escape(table)}\b""", re.I)
    candidates = [*sources.files(), *sources.files(".sql")]
    for path in sources.nearest_first(
        [p for p in candidates if table.encode() in sources.read(p)], plan.PATH
    ):
        for text in _texts_in(path):
            if found := start.search(text):
                statement = ""
                for piece in text[found.start() :].split(";"):
                    if sqlite3.complete_statement(statement := f"{statement}{piece};"):
                        break
                yield statement, path
    yield from _from_sqlalchemy(table)


#: Every MetaData that SQLAlchemy has made.
metadata: list[object] = []


def _from_sqlalchemy(table: str) -> Iterator[tuple[str, str]]:
    for known in metadata:
        if (found := getattr(known, "tables", {}).get(table)) is not None:
            dialect = sys.modules["sqlalchemy.dialects.sqlite"].dialect()
            yield (
                str(sys.modules["sqlalchemy.schema"].CreateTable(found).compile(dialect=dialect)),
                "its model",
            )
