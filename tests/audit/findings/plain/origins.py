"""Text that comes from something which husk doesn't vary, and text that needs no probe."""

import codecs
import enum
import os
import socket
import sys
import uuid
from pathlib import Path

import store
from store import connect

TABLE = "users"
CONFIGURED = os.environ.get("TABLE", "users")
STATE = {"user": "guest"}
last_search = "nothing"


class Direction(enum.Enum):
    UP = "ASC"
    DOWN = "DESC"


def stored_row(role):
    db = connect()
    (name,) = db.execute("SELECT name FROM users").fetchone()
    # sql: unvaried_input
    db.execute(f"SELECT id FROM users WHERE name = '{name}' AND role = ?", (role,))


def environment():
    # command: unvaried_input
    os.system("echo " + os.getenv("GREETING", "hello"))


def environment_at_import():
    # sql: unvaried_input
    connect().execute("SELECT id FROM " + CONFIGURED)


def first_line():
    with open(store.__file__) as file:
        return file.readline().strip()


def file_through_a_helper():
    # command: unvaried_input
    os.system(f"echo {first_line()}")


def names_of_files():
    for name in os.listdir(".")[:1]:
        # command: unvaried_input
        os.system("echo " + name)


def unknown_call():
    # path: unvaried_input
    Path("/srv", socket.gethostname()).exists()


def log_in(user, search):
    global last_search
    STATE["user"], last_search = user, search


def set_by_another_function():
    # sql: unvaried_input
    connect().execute(f"SELECT '{STATE['user']}'")


def global_variable():
    # sql: unvaried_input
    connect().execute(f"SELECT '{last_search}'")


def add_owner(conditions):
    conditions.append(f"name = '{os.getenv('OWNER')}'")


def list_that_a_helper_fills():
    conditions = ["id > 0"]
    add_owner(conditions)
    # sql: unvaried_input
    connect().execute("SELECT id FROM users WHERE " + " AND ".join(conditions))


def added_after_the_flagged_line():
    # sql: unvaried_input
    query = f"SELECT id FROM {TABLE}"
    query += os.getenv("CONDITION", "")
    connect().execute(query)


def unknown_encoding(word):
    word = codecs.decode(word.replace("'", "''"), "unicode_escape")
    # sql: unvaried_input
    connect().execute(f"SELECT '{word}'")


class Ticket:
    pass


def needs_a_ticket(ticket, text):
    if type(ticket) is Ticket:
        # command: line_not_reached
        os.system("echo " + text)


def harmless_caller():
    needs_a_ticket(Ticket(), "hello")


def caller_out_of_reach(text):
    if hash(text) == 1:
        needs_a_ticket(Ticket(), text)


class Report:
    table = "users"

    def __init__(self):
        self.order = "id"

    def sort_by(self, order):
        self.order = order

    def set_by_another_method(self):
        # sql: unvaried_input
        connect().execute(f"SELECT id FROM users ORDER BY {self.order}")

    def constant_of_the_class(self, name):
        # sql: bound
        connect().execute(f"SELECT id FROM {self.table} WHERE name = ?", (name,))


class Settings:
    table = "users"

    def read(self, saved):
        self.__dict__.update(saved)

    def set_without_its_name(self):
        # sql: unvaried_input
        connect().execute(f"SELECT id FROM {self.table}")


def constants(descending: bool):
    direction = Direction.DOWN if descending else Direction.UP
    # sql: never_flowed
    connect().execute(f"SELECT id FROM {TABLE} ORDER BY id {direction.value}")


def placeholders(names: list):
    marks = ", ".join("?" for _ in names)
    # sql: bound
    connect().execute(f"SELECT id FROM users WHERE name IN ({marks})", names)


def stored_number():
    db = connect()
    query = db.execute("SELECT id FROM users").fetchone()
    query = f"SELECT name FROM users WHERE id = {int(query[0])}"
    # sql: never_flowed
    db.execute(query)


def made_by_the_program():
    # path: never_flowed
    Path(os.path.dirname(sys.executable), uuid.uuid4().hex).exists()
