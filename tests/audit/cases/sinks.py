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
