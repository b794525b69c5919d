import pandas as pd
import sqlalchemy as sa
from django.db.models.expressions import RawSQL as Raw
from psycopg import sql
from sqlalchemy import select, text
from sqlalchemy import text as t


async def calls(connection, thing, model, user, args):
    connection.cursor().executemany("INSERT " + user, [])  # concatenated
    with connection.cursor() as cursor:
        cursor.executescript("SELECT 1")  # parameterized
    thing.execute(sql="SELECT " + user)  # concatenated
    thing.execute(*args)  # uncertain
    thing.execute()
    run = thing.execute
    run("SELECT " + user)  # concatenated
    model.objects.raw(raw_query=f"SELECT {user}")  # concatenated
    Raw("SELECT %s", [user])  # parameterized
    model.objects.extra(where=["a = %s"], params=[user])  # parameterized
    model.objects.extra(select={"a": "1"}, order_by=["-" + user])  # concatenated
    model.objects.extra(tables=[user])  # uncertain
    connection.exec_driver_sql("SELECT " + user)  # concatenated
    await connection.fetchrow("SELECT $1", user)  # parameterized
    await connection.fetch(f"SELECT {user}")  # concatenated
    cursor.fetchmany(user)
    pd.read_sql_query("SELECT " + user, connection)  # concatenated
    thing.execute_sql("SELECT 1")  # parameterized
    thing.text(1, 2, user)


def composition(c, table, user):
    c.execute(text("SELECT :a").bindparams(a=user))  # parameterized
    c.execute(sa.text("SELECT " + user))  # concatenated
    t(f"SELECT {user}")  # concatenated
    c.execute(select(table).where(table.c.a == user))  # parameterized
    c.execute(table.insert().values(a=user))  # parameterized
    c.execute(select(table).where(user))  # uncertain
    c.execute(select(table).suffix_with(user))  # concatenated
    clause = text("a = " + user)  # concatenated
    c.execute(select(table).where(clause))  # concatenated
    c.execute(sql.SQL("SELECT {}").format(sql.Identifier(user)))  # parameterized
    c.execute(sql.SQL("SELECT {}").format(sql.SQL(user)))  # concatenated
    c.execute(sql.SQL(",").join(sql.Identifier(each) for each in user))  # parameterized
    c.execute(user.text("a"))  # uncertain
    q = "SELECT 1"
    while user:
        q = text(q)  # parameterized


def fragments(c, column, user):
    compared = column.op(user)(1)
    c.execute(select(compared))  # concatenated
    inner = select(text("a" + user)).lateral()  # concatenated
    c.execute(inner.select())  # concatenated


def strings_as_clauses(c, table, user):
    c.execute(select(table).where("a = {}".format(user)))  # concatenated
    c.execute(select(table).where(" AND ".join(user)))  # concatenated
    c.execute(select(table).where(table.c.a.like("%" + user)))  # parameterized
    c.execute(select(table).select_from("t " + user))  # uncertain
    c.execute(select(sa.column(user)))  # parameterized
    c.execute(select(sa.column("a, " + user, is_literal=True)))  # concatenated
    unquoted = sa.table(sa.quoted_name(user, False))
    c.execute(select(unquoted))  # uncertain
    comma = sql.SQL(",")
    c.execute(comma.join(user))  # concatenated
    c.execute(comma.as_string(c).join(user))  # concatenated


def other_spellings(c, op, listen, user):
    op.execute(sqltext=user)  # uncertain
    c.execute(query_string="SELECT " + user)  # concatenated
    c.execute(dry_run=user)
    listen("after_create", sa.DDL("ALTER " + user))  # concatenated
    c.execute(sa.DDL("ALTER " + user))  # concatenated


async def handed_on(c, loop, threads, retry, user):
    await loop.run_in_executor(None, c.execute, "SELECT " + user)  # concatenated
    await threads.to_thread(c.execute, "SELECT ?", [user])  # parameterized
    await threads.sync_to_async(c.execute)("SELECT " + user)  # concatenated
    threads.Thread(target=c.execute, args=("SELECT ?", [user]))  # parameterized
    threads.partial(pd.read_sql, sql="SELECT " + user)  # concatenated
    getattr(c, "execute")("SELECT " + user)  # concatenated
    (c.executemany if user else c.execute)("SELECT " + user)  # concatenated
    chosen = c.executemany if user else c.execute
    chosen("SELECT " + user)  # concatenated
    first, second = c.execute, print
    first("SELECT " + user)  # concatenated
    second("a" + user)
    retry(c.execute, "SELECT 1")  # uncertain
    retry(c.execute, user)
    retry(c.text, "a" + user)
