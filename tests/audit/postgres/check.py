"""Tries bindings.txt, and the patches that husk makes for app/, on a PostgreSQL of its own.

Usage: check.py POSTGRESQL_BIN HUSK, with the drivers installed. `./dev postgres` does that.
"""

import asyncio
import contextlib
import json
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile

import asyncpg
import django.conf
import django.db
import psycopg
import psycopg2
import sqlalchemy

HERE = pathlib.Path(__file__).parent
COLUMNS = {
    "name": ("text", "ada"),
    "short": ("varchar(9)", "ada"),
    "number": ("integer", "1"),
    "price": ("numeric", "1"),
    "day": ("date", "2024-01-02"),
    "moment": ("timestamptz", "2024-01-02 03:04"),
    "flag": ("boolean", "t"),
    "token": ("uuid", "0" * 32),
    "mood": ("mood", "calm"),
    "data": ("jsonb", "[1]"),
}
#: By function of app/: an argument, and whether its patch is validated. Each of the others has to fail.
PATCHES = {
    ("queries", "by_day"): ("2024-01-01", True),
    ("queries", "in_zone"): ("UTC", True),
    ("awaited", "by_day"): ("2024-01-01", False),
    ("awaited", "by_start"): ("a", True),
    ("awaited", "in_zone"): ("UTC", False),
}
loop = asyncio.new_event_loop()


@contextlib.contextmanager
def server(programs):
    """It listens on no port, and its socket is in a folder that no other user can enter."""
    with tempfile.TemporaryDirectory() as folder:
        user = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}
        if user:
            os.chown(folder, 65534, 65534)
        for name in [name for name in os.environ if name.startswith("PG")]:
            del os.environ[name]
        os.environ.update(PGHOST=folder, PGUSER="husk", PGDATABASE="postgres", PGDATA=f"{folder}/data")

        def run(program, *arguments):
            command = [f"{programs}/{program}", *arguments]
            subprocess.run(command, check=True, cwd=folder, stdout=subprocess.DEVNULL, **user)

        run("initdb", "--username=husk", "--auth=trust", "--no-sync", "--encoding=UTF8", "--locale=C")
        run("pg_ctl", "start", "--log=log", f"--options=-k {folder} -c listen_addresses= -c fsync=off")
        try:
            yield
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


def on_cursor(connection):
    def run(sql, values):
        with connection.cursor() as cursor:
            cursor.execute("BEGIN")
            try:
                cursor.execute(sql.replace("{}", "%s"), values or None)
                return [tuple(row) for row in cursor.fetchall()] if cursor.description else []
            finally:
                cursor.execute("ROLLBACK")

    return run


def on_asyncpg():
    connection = loop.run_until_complete(asyncpg.connect(statement_cache_size=0))

    async def run(sql, values):
        await connection.execute("BEGIN")
        try:
            if not values and "; " in sql:
                return await connection.execute(sql)
            return [tuple(row) for row in await connection.fetch(sql.replace("{}", "$1"), *values)]
        finally:
            await connection.execute("ROLLBACK")

    return lambda sql, values: loop.run_until_complete(run(sql, values))


def on_sqlalchemy(url):
    engine = sqlalchemy.create_engine(url)

    def run(sql, values):
        with engine.connect() as connection:
            result = connection.execute(sqlalchemy.text(sql.replace("{}", ":v")), dict(zip("v", values)))
            return [tuple(row) for row in result] if result.returns_rows else []

    return run


def drivers():
    """Those for each sign of a row."""
    second = psycopg2.connect()
    second.autocommit = True
    engine = {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres"}
    django.conf.settings.configure(DATABASES={"default": engine})
    django.setup()
    orms = {url: on_sqlalchemy(url) for url in ("postgresql+psycopg2://", "postgresql+psycopg://")}
    return [
        {"psycopg2": on_cursor(second)},
        {"psycopg": on_cursor(psycopg.connect(autocommit=True))},
        {"asyncpg": on_asyncpg()},
        {**orms, "django": on_cursor(django.db.connection)},
    ]


def holds(run, sql, literal, kind):
    expected = run(sql.replace("{}", literal), ())
    try:
        return run(sql, ({"str": str, "int": int}[kind](literal.strip("'")),)) == expected
    except Exception:
        return False


def wrong_rows():
    by_sign = drivers()
    rows = [row for row in (HERE / "bindings.txt").read_text().splitlines() if not row.startswith("#")]
    for row in rows:
        signs, literal, kind, sql = (part.strip() for part in row.split(" | "))
        cases = [(sql, literal)]
        if "COLUMN" in sql:
            cases = [(sql.replace("COLUMN", name), f"'{value}'") for name, (_, value) in COLUMNS.items()]
        for sign, runs in zip(signs, by_sign):
            failed = [
                (name, *case) for name, run in runs.items() for case in cases if not holds(run, *case, kind)
            ]
            if sign != "." and bool(failed) != (sign == "x"):
                yield f"{row}: {failed or f'it holds for {list(runs)}'}"
    print(f"tried {len(rows)} rows")


def result_of(source, function, argument):
    names = {}
    exec(source, names)
    result = names[function](argument)
    return loop.run_until_complete(result) if asyncio.iscoroutine(result) else result


def wrong_patches(husk):
    command = [husk, "confirm", "--repo", HERE / "app", "--fix", "--json", "--fail-on", "never"]
    findings = json.loads(subprocess.check_output(command))["findings"]
    assert len(findings) == len(PATCHES), findings
    for finding in findings:
        path, function = finding["evidence"]["entry"].split(": ")
        argument, is_good = PATCHES[path.removesuffix(".py"), function]
        with tempfile.TemporaryDirectory() as folder:
            copy = pathlib.Path(shutil.copy(HERE / "app" / path, folder))
            expected = result_of(copy.read_text(), function, argument)
            subprocess.run(
                ["git", "apply"], input=finding["patch"]["diff"], text=True, cwd=folder, check=True
            )
            try:
                works = result_of(copy.read_text(), function, argument) == expected
            except asyncpg.PostgresError:
                works = False
        if (works, finding["patch"]["status"]) != (is_good, "validated" if is_good else "needs_review"):
            yield f"{path}: {function}: {'works' if works else 'fails'}, and is {finding['patch']}"
    print(f"tried {len(findings)} patches")


def main(programs, husk):
    with server(programs):
        with psycopg.connect() as connection:
            print("PostgreSQL", connection.execute("SHOW server_version").fetchone()[0])
            columns = ", ".join(f"{name} {kind} DEFAULT '{value}'" for name, (kind, value) in COLUMNS.items())
            connection.execute("CREATE TYPE mood AS ENUM ('calm')")
            connection.execute(
                f"CREATE TABLE t (id integer PRIMARY KEY, {columns}); INSERT INTO t VALUES (1)"
            )
        sys.exit("\n".join([*wrong_rows(), *wrong_patches(husk)]) or None)


main(*sys.argv[1:])
