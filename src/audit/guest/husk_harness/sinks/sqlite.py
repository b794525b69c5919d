"""The real sqlite3, with its statements recorded. Django and SQLAlchemy are pointed at it too."""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import re
import sqlite3
from collections.abc import Callable, Iterable
from typing import Any

from .. import importing, inputs, recorder
from . import schema, sql

#: What SQLite stands in for.
_backend = "sqlite"
#: Set where an ORM makes the tables, so that a missing one is the code's own fault.
has_schema = False

_connect = sqlite3.connect
_BY_TYPE = (
    ("INT|BOOL|REAL|FLOA|DOUB|NUM|DEC", "1"),
    ("DATETIME|TIMESTAMP", "'2024-01-02 00:00:00'"),
    ("DATE", "'2024-01-02'"),
    ("JSON", "'{}'"),
    ("", "'row1'"),
)


def _query(connection: sqlite3.Connection, text: str) -> sqlite3.Cursor:
    cursor = sqlite3.Cursor(connection)
    cursor.row_factory = None
    return cursor.execute(text)


def _tables_in(text: str) -> list[str]:
    return re.findall(r"\b(?:FROM|UPDATE|JOIN)\s+[\"`]?(\w+)", text, re.I)[:3]


def _fill_empty_tables(connection: sqlite3.Connection, text: str) -> None:
    for table in _tables_in(text) if re.match(r"\s*SELECT\b", text, re.I) else ():
        with contextlib.suppress(sqlite3.Error):
            if _query(connection, f'SELECT 1 FROM "{table}" LIMIT 1').fetchall() or not sql.wants_row(table):
                continue
            kinds = [column[2] for column in _query(connection, f'PRAGMA table_info("{table}")')]
            row = [next(value for word, value in _BY_TYPE if re.search(word, kind, re.I)) for kind in kinds]
            was_in_transaction = connection.in_transaction
            _query(connection, f'INSERT INTO "{table}" VALUES ({", ".join(row)})')
            if not was_in_transaction:
                sqlite3.Connection.commit(connection)
            recorder.note(f"a look-up found nothing, so a row was made: {table}({', '.join(row)})")


def _suggest_stored_values(connection: sqlite3.Connection, text: str, values: object) -> None:
    """A look-up of a made-up value finds nothing, and one of a stored value leads further."""
    slots = inputs.slots_in(f"{text} {values}")
    for table in _tables_in(text) if slots else ():
        with contextlib.suppress(sqlite3.Error):
            cursor = _query(connection, f'SELECT * FROM "{table}" LIMIT 1')
            row = dict(zip((column[0] for column in cursor.description), cursor.fetchone() or ()))
            for column in re.findall(r"(\w+)[\"`]?\s*(?:=|LIKE\b|IN\b)", text, re.I):
                for slot in slots if column in row else ():
                    inputs.suggest(slot, row[column])


def _suggest_names(connection: sqlite3.Connection, missing: str) -> bool:
    """Whether the missing table's name is an input."""
    slots = inputs.slots_in(missing)
    for (table,) in (
        _query(connection, "SELECT name FROM sqlite_master WHERE type = 'table' LIMIT 2") if slots else ()
    ):
        for slot in slots:
            inputs.suggest(slot, table)
    return bool(slots)


def _fits(connection: sqlite3.Connection, text: str) -> bool:
    try:
        _query(connection, f"EXPLAIN {text}").close()
    except (sqlite3.Error, sqlite3.Warning) as error:
        return "column" not in str(error)
    return True


def _create(connection: sqlite3.Connection, table: str, text: str) -> bool:
    """From the first definition that has the columns which the text names, or else from the first of all."""
    with recorder.paused():
        definitions = list(schema.definitions(table))
        for must_fit, (statement, origin) in itertools.product((True, False), definitions):
            with contextlib.suppress(sqlite3.Error):
                _query(connection, statement)
                if not must_fit or _fits(connection, text):
                    recorder.note(f"created the table {table} from {origin}")
                    return True
                _query(connection, f'DROP TABLE "{table}"')
    return False


class Cursor(sqlite3.Cursor):
    def _run(self, api: str, text: str, values: object, run: Callable[[], Any]) -> Any:
        # Django's cursor takes %s, and hands ? to this one.
        style = "%s" if type(self).__module__.startswith("django.") else "?"
        with sql.record(f"sqlite3 {api}", str(text), values, _backend, style):
            created = set()
            while True:
                if recorder.is_on() and not has_schema:
                    _fill_empty_tables(self.connection, text)
                if recorder.is_on() and not inputs.probe:
                    _suggest_stored_values(self.connection, text, values)
                try:
                    return run()
                except sqlite3.OperationalError as error:
                    table = str(error).partition("no such table: ")[2].removeprefix("main.")
                    if not table or table in created or _suggest_names(self.connection, table) or has_schema:
                        raise
                created.add(table)
                if not _create(self.connection, table, text):
                    recorder.note(f"the table {table} is defined nowhere, so its statements found no rows")
                    return super().execute("SELECT NULL WHERE 0")

    def execute(self, text: str, values: Any = (), /) -> Any:
        return self._run("execute", text, values, functools.partial(super().execute, text, values))

    def executemany(self, text: str, rows: Iterable[Any], /) -> Any:
        listed = list(rows)
        first = next(itertools.chain(listed, [()]))
        return self._run("executemany", text, first, functools.partial(super().executemany, text, listed))

    def executescript(self, text: str, /) -> Any:
        return self._run("executescript", text, (), functools.partial(super().executescript, text))


@functools.cache
def _combined(theirs: type, ours: type) -> Any:
    """A factory of the caller's, with the recording beneath it."""
    if issubclass(ours, theirs):
        return ours
    return type(theirs.__name__, (theirs, ours), {"__module__": theirs.__module__})


class Connection(sqlite3.Connection):
    def commit(self) -> None:
        recorder.effect("commits")
        super().commit()

    def __exit__(self, *error: Any) -> Any:
        if not error[0]:
            recorder.effect("commits")
        return super().__exit__(*error)

    def cursor(self, factory: Any = Cursor) -> Any:
        return super().cursor(_combined(factory, Cursor))

    def execute(self, text: str, values: Any = (), /) -> Any:
        return self.cursor().execute(text, values)

    def executemany(self, text: str, rows: Iterable[Any], /) -> Any:
        return self.cursor().executemany(text, rows)

    def executescript(self, text: str, /) -> Any:
        return self.cursor().executescript(text)


def connect(database: Any = ":memory:", *arguments: Any, factory: type = Connection, **options: Any) -> Any:
    options["factory"] = _combined(factory, Connection)
    try:
        return _connect(database, *arguments, **options)
    except sqlite3.OperationalError:
        recorder.note(f"{database} couldn't be opened, so an empty database stood in for it")
        return _connect(f"/tmp/husk-{os.path.basename(database).partition('?')[0]}", *arguments, **options)


def stand_in_for(backend: str) -> None:
    global _backend
    _backend = backend
    if "sqlite" not in backend:
        recorder.note(f"SQLite stood in for {backend}")


def _adapt_sqlalchemy(sqlalchemy: Any) -> None:
    create_engine, new_metadata = sqlalchemy.create_engine, sqlalchemy.MetaData.__init__

    def create_on_sqlite(url: Any, **options: Any) -> Any:
        if str(url).startswith("sqlite"):
            return create_engine(url, **options)
        stand_in_for(str(url).partition(":")[0])
        return create_engine("sqlite:////tmp/husk-sqlalchemy.sqlite")

    def remember(self: object, *arguments: Any, **options: Any) -> None:
        new_metadata(self, *arguments, **options)
        schema.metadata.append(self)

    for module in (sqlalchemy, sqlalchemy.engine, sqlalchemy.engine.create):
        module.create_engine = create_on_sqlite
    sqlalchemy.MetaData.__init__ = remember


def install() -> None:
    vars(sqlite3)["connect"] = vars(sqlite3.dbapi2)["connect"] = connect
    importing.after_import("sqlalchemy", _adapt_sqlalchemy)
