"""check.py confirms and patches each function, and runs both versions on the real server."""

import psycopg2


def by_day(day):
    with psycopg2.connect() as connection, connection.cursor() as cursor:
        cursor.execute(f"SELECT name FROM t WHERE day >= '{day}' AND name LIKE 'a%'")
        return cursor.fetchall()


def in_zone(zone):
    with psycopg2.connect() as connection, connection.cursor() as cursor:
        cursor.execute(f"SET TIME ZONE '{zone}'")
