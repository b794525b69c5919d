import psycopg2
import pymysql


def on_postgresql(name):
    with psycopg2.connect(host="localhost") as connection, connection.cursor() as cursor:
        # sql: structure_changed validated
        cursor.execute(f"SELECT id FROM users WHERE name = '{name}' AND role LIKE 'a%'")
        return cursor.fetchall()


def backslashes_escape_in_mysql(name):
    name = name.replace("\\", "\\\\").replace("'", "\\'")
    # sql: neutralised
    pymysql.connect(host="localhost").cursor().execute(f"SELECT id FROM users WHERE name = '{name}'")


async def on_asyncpg(connection, name):
    # sql: structure_changed needs_review
    return await connection.fetch(f"SELECT id FROM users WHERE name = '{name}'")


def escaped_by_the_driver(name):
    connection = pymysql.connect(host="localhost")
    # sql: neutralised
    connection.cursor().execute("SELECT id FROM users WHERE name = " + connection.escape(name))


def passed_as_a_value_and_spliced(order):
    cursor = psycopg2.connect(host="localhost").cursor()
    # sql: structure_changed
    cursor.execute("SELECT id FROM users ORDER BY %s", [psycopg2.extensions.AsIs(order)])
