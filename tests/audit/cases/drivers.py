import duckdb
import sqlalchemy as sa
from django.db.models import Func
from peewee import SQL
from psycopg2.extensions import AsIs
from psycopg2.extras import execute_batch, execute_values
from sqlalchemy import extract, func, lambda_stmt, select


async def table(conn, cur, db, spark, client, user, sql, query):
    await conn.prepare(f"SELECT * FROM t WHERE a = '{user}'")  # concatenated
    await conn.prepare("SELECT * FROM t WHERE a = $1")  # parameterized
    await conn.prepare(query)  # uncertain
    await conn.cursor(f"SELECT * FROM t WHERE a = '{user}'")  # concatenated
    await conn.copy_from_query(user + " LIMIT 1")  # concatenated
    await conn.copy_to_table("t", source=user, where="a = " + user)  # concatenated
    await conn.fetchmany(user, [])  # uncertain
    await db.execute_fetchall(user + " LIMIT 1")  # concatenated
    await db.fetch_one(query=user + " LIMIT 1")  # concatenated
    cur.copy_expert(user + " TO STDOUT", db)  # concatenated
    cur.copy(f"COPY {user} FROM STDIN")  # concatenated
    cur.callproc("get_" + user)  # concatenated
    execute_batch(cur, "INSERT INTO t VALUES (%s)", user)  # parameterized
    execute_values(cur, "INSERT INTO t VALUES %s", [], template=f"({user})")  # concatenated
    conn.run(sql)  # uncertain
    duckdb.sql("FROM " + user)  # concatenated
    spark.sql(user)  # uncertain
    client.query(f"SELECT * FROM `a.b` WHERE a = '{user}'")  # concatenated
    db.scalars(select(client).suffix_with(user))  # concatenated
    conn.run("ls " + user)
    conn.cursor(user)
    client.query(query)
    db.query(user)


def fragments(c, t, archive, user, users):
    c.execute(select(extract(user, t.c.made)))  # concatenated
    c.execute(select(func.extract(user, t.c.made)))  # concatenated
    c.execute(select(t).where(sa.extract("year", t.c.made) == user))  # parameterized
    c.query(extract(user, t.c.made))  # concatenated
    archive.extract(user)
    c.execute(select(getattr(func, user)(t.c.a)))  # uncertain
    c.execute(select(sa.Table(user, t, quote=False)))  # uncertain
    c.execute(t.insert().on_conflict_do_update(where=f"a = {user}"))  # concatenated
    c.execute("SELECT * FROM t ORDER BY %s", (AsIs(user),))  # concatenated
    c.execute("SELECT * FROM t ORDER BY %s, %s", (AsIs("a"), user))  # parameterized
    values = {"a": 1}
    values["order"] = AsIs(user)
    c.execute("SELECT * FROM t ORDER BY %(order)s", values)  # concatenated
    c.execute("SELECT %s, %s", list(map(AsIs, users)))  # concatenated
    by_column(c, AsIs(user))
    t.order_by(SQL("a " + user))  # concatenated
    t.annotate(a=Func("a", function=user))  # concatenated
    t.annotate(a=Func("a", function="LOWER"))
    return AsIs(users)  # concatenated


def by_column(c, column):
    c.execute("SELECT * FROM t ORDER BY %s", [column])  # concatenated


def statement_objects(c, t, user, given):
    stmt = lambda_stmt(lambda: select(t))
    stmt += lambda q: q.where(t.c.made > user)
    c.execute(stmt)  # parameterized
    stmt += lambda q: q.where(sa.literal_column("a" + user))  # concatenated
    c.execute(stmt)  # concatenated
    given += lambda q: q.limit(user)
    c.execute(given)  # uncertain
    c.execute(select(t).where(sa.column("a") + user > 1))  # parameterized
