"""A value that has to equal one from run time is on no list, though the code has the same literal."""

import os
from types import SimpleNamespace

from store import connect

FIRST_USER = "ada"
ROLES = ("admin", "guest")
current_user = SimpleNamespace(name=os.getenv("LOGIN", FIRST_USER))


def names():
    return [name for (name,) in connect().execute("SELECT name FROM users")]


def is_role(role):
    return role.lower() in ROLES


def equals_the_user(name):
    if name == current_user.name:
        # sql: weak_guard
        connect().execute(f"SELECT '{name}'")


def among_rows(name):
    if name in names():
        # sql: weak_guard
        connect().execute(f"SELECT '{name}'")


def listed_or_among_rows(name):
    if name == "guest" or name in names():
        # sql: weak_guard
        connect().execute(f"SELECT '{name}'")


def compared_with_a_literal_and_looked_up(name):
    if name == "ada":
        print("welcome back")
    if connect().execute("SELECT 1 FROM users WHERE name = ?", (name,)).fetchone():
        # command: weak_guard
        os.system("echo " + name)


def among_rows_or_the_default(name):
    name = name if name in names() else "guest"
    # sql: weak_guard
    connect().execute(f"SELECT '{name}'")


def happens_to_be_a_number(name):
    if name == os.getenv("LOGIN", "7"):
        # sql: weak_guard
        connect().execute(f"SELECT '{name}'")


def guarded_within_the_line(name):
    if name == "ada":
        print("welcome back")
    # sql: weak_guard
    return name in names() and connect().execute(f"SELECT '{name}'")


def looked_up_in_the_call(order):
    # sql: never_flowed
    connect().execute("SELECT id FROM users ORDER BY " + {"name": "name", "newest": "id DESC"}[order])


def listed_by_a_helper(role):
    if not names() or os.getenv("CLOSED"):
        return
    if not is_role(role):
        raise ValueError(role)
    # sql: rejected
    connect().execute(f"SELECT '{role}'")


def key_of_a_constant(column):
    try:
        {"id": 1, "role": 2}[column]
    except KeyError:
        return
    # sql: rejected
    connect().execute(f"SELECT {column} FROM users")


def stored_number(number):
    if not number.isdecimal():
        return
    if connect().execute("SELECT 1 FROM users WHERE id = ?", (number,)).fetchone():
        # sql: rejected
        connect().execute(f"SELECT {number}")
