"""Stands in for PostgreSQL and MySQL, which aren't there: it records each statement, and runs none."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from .. import importing, inputs, plan, recorder
from . import sql

DRIVERS = ("aiopg", "aiomysql", "psycopg2", "psycopg", "pymysql", "MySQLdb", "mysql.connector", "asyncpg")


def _render(query: Any) -> str:
    """psycopg's composed queries need a server to become text."""
    kind = type(query).__name__
    if kind not in ("Composed", "SQL", "Identifier", "Literal", "Placeholder"):
        return query.decode(errors="replace") if isinstance(query, bytes) else str(query)
    held = query._wrapped if hasattr(query, "_wrapped") else query._obj
    if kind == "Composed":
        return "".join(map(_render, held))
    if kind == "Identifier":
        return ".".join('"' + name.replace('"', '""') + '"' for name in held)
    if kind == "Literal":
        return _literal(held, "psycopg")
    return str(held) if kind == "SQL" else f"%({held})s" if held else "%s"


def _each(values: object) -> Iterable[object]:
    return values.values() if type(values) is dict else values if isinstance(values, (list, tuple)) else ()


def _literal(value: object, driver: str) -> str:
    if type(value).__name__ == "AsIs":
        return str(value)
    if value is None or isinstance(value, (int, float)):
        return "NULL" if value is None else str(value)
    text = str(value).replace("\\", "\\\\") if sql.dialect_of(driver) == "mysql" else str(value)
    return "'" + text.replace("'", "''") + "'"


class _Row(tuple[int, ...]):
    def __getitem__(self, _: Any) -> Any:
        return 1


class _Resource:
    """Serves `with`, `async with` and `await` alike."""

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    async def __aenter__(self) -> Any:
        return self

    async def __aexit__(self, *_: object) -> None:
        pass

    def __await__(self) -> Generator[Any, None, Any]:
        return self.__aenter__().__await__()

    def _itself(self, *_: object, **__: object) -> Any:
        return self

    close = rollback = transaction = acquire = release = set_session = ping = _itself


class Cursor(_Resource):
    rowcount = lastrowid = 1
    description = ()

    def __init__(self, driver: str) -> None:
        self._driver = driver
        self._rows: list[_Row] = []
        self.connection = Connection(driver)

    def mogrify(self, query: Any, params: Any = None) -> str | bytes:
        text = _render(query)
        if isinstance(params, dict):
            text %= {name: _literal(value, self._driver) for name, value in params.items()}
        elif params is not None:
            text %= tuple(_literal(value, self._driver) for value in params)
        return text.encode() if self._driver == "psycopg2" else text

    def execute(self, query: Any, params: Any = None, **named: Any) -> Any:
        text, values = _render(query), params or named.get("vars") or named.get("args")
        # psycopg2 splices an AsIs in, though it is passed like a value to be bound.
        if any(type(value).__name__ == "AsIs" for value in _each(values)):
            text, values = _render(self.mogrify(text, values)), None
        style = "$1" if self._driver == "asyncpg" else "%s"
        formats = style == "%s" and isinstance(values, (tuple, list, dict))
        sent = text.replace("%%", "%") if formats else text
        with sql.record(f"{self._driver} execute", sent, values, self._driver, style):
            if formats:
                # As the drivers do, and so with their errors.
                text % (tuple(values) if isinstance(values, list) else values)
        recorder.note(f"a stand-in answered for {self._driver}'s server")
        columns = re.match(r"\s*SELECT\b(.*?)(\bFROM\b|$)", text, re.I | re.S)
        found = columns and recorder.is_on() and inputs.option("server's rows", "none", "one") == "one"
        self._rows = [_Row([1] * (columns[1].count(",") + 1))] if columns and found else []
        return self

    def executemany(self, query: Any, rows: Any) -> Any:
        return self.execute(query, next(iter(rows), None))

    def fetchall(self, *_: object) -> list[_Row]:
        return self._rows

    fetchmany = fetchall

    def fetchone(self) -> _Row | None:
        return next(iter(self._rows), None)

    def __iter__(self) -> Iterator[_Row]:
        return iter(self._rows)


class Connection(_Resource):
    closed = False
    encoding = "UTF8"

    def __init__(self, driver: str) -> None:
        self._driver = driver

    def commit(self) -> None:
        recorder.effect("commits")

    def __exit__(self, *error: object) -> None:
        if not error[0] and self._driver.startswith("psycopg"):
            self.commit()

    def escape(self, value: object) -> str:
        return _literal(value, self._driver)

    def escape_string(self, text: str) -> str:
        return self.escape(text)[1:-1]

    def cursor(self, *_: object, **__: object) -> Cursor:
        return Cursor(self._driver)

    def execute(self, *arguments: Any, **named: Any) -> Any:
        return self.cursor().execute(*arguments, **named)


class AsyncConnection(_Resource):
    """asyncpg's connection, and its pool."""

    async def fetch(self, query: str, *values: object, **_: object) -> list[_Row]:
        return list(Cursor("asyncpg").execute(query, values))

    async def fetchrow(self, query: str, *values: object, **_: object) -> _Row | None:
        return next(iter(await self.fetch(query, *values)), None)

    async def fetchval(self, query: str, *values: object, **_: object) -> int:
        return len(await self.fetch(query, *values))

    execute = fetchval


class _Awaitable(_Resource):
    """A cursor, a connection or a pool whose methods are awaited, as aiopg's and aiomysql's are."""

    def __init__(self, plain: Cursor | Connection) -> None:
        self._plain = plain

    def cursor(self, *_: object, **__: object) -> _Awaitable:
        return _Awaitable(Cursor(self._plain._driver))

    wait_closed = begin = terminate = _Resource._itself

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._plain, name)

        async def awaited(*given: Any, **named: Any) -> Any:
            return found(*given, **named)

        return awaited if name.startswith(("execute", "fetch", "commit")) else found

    async def __aiter__(self) -> Any:
        for row in await self.fetchall():
            yield row


def connect(driver: str) -> Any:
    if driver.startswith("aio"):
        return _Awaitable(Connection(driver))
    return AsyncConnection() if driver == "asyncpg" else Connection(driver)


def _adapt(module: Any) -> None:
    for name in ("connect", "Connect", "create_pool"):
        setattr(module, name, lambda *_, **__: connect(module.__name__))


class _MissingDrivers(MetaPathFinder, Loader):
    """Lets the repo import a driver that isn't installed. It comes last among the finders."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        wanted = name == "mysql" or any(f"{name}.".startswith(f"{driver}.") for driver in DRIVERS)
        importer = next((f for f in recorder.frames() if "importlib" not in f.f_code.co_filename), None)
        # What composes or escapes SQL has to be the real thing.
        if not wanted or name.endswith((".sql", ".converters")) or not importer:
            return None
        return ModuleSpec(name, self, is_package=True) if plan.in_repo(importer.f_code.co_filename) else None

    def exec_module(self, module: ModuleType) -> None:
        def make_class(name: str) -> type:
            if not name[0].isupper():
                raise AttributeError(f"{module.__name__}.{name} needs the real package")
            return vars(module).setdefault(name, type(name, (Exception,), {}))  # type: ignore[no-any-return]

        look_up: Callable[[str], type] = make_class
        vars(module)["__getattr__"] = look_up
        if module.__name__ in DRIVERS:
            _adapt(module)
        if module.__name__ in ("pymysql", "MySQLdb"):
            vars(module)["cursors"] = module
        if module.__name__ == "psycopg2":
            vars(module)["extensions"] = module


def install() -> None:
    importing.after_import(
        "pymysql.connections",
        lambda module: setattr(module.Connection, "__new__", lambda *_, **__: connect("pymysql")),
    )
    for driver in DRIVERS:
        importing.after_import(driver, _adapt)
    sys.meta_path.append(_MissingDrivers())
