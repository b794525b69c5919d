from dataclasses import dataclass

from . import queries
from .queries import COLUMNS, GROWN, TABLE, Store, listing
from .queries import run as go


class Overriding(Store):
    overridden = input()

    def query(self):
        return "SELECT " + input()


@dataclass
class Filter:
    column: str = "a"

    def apply(self, c):
        c.execute("SELECT " + self.column)  # uncertain


class Open:
    column = "a"

    def __init__(self, **given):
        self.__dict__.update(given)

    def apply(self, c):
        c.execute("SELECT " + self.column)  # uncertain


def change(store, user):
    queries.PATCHED = user
    GROWN.append(user)
    store.assigned = user


def view(c, user):
    c.execute(f"SELECT {','.join(COLUMNS)} FROM {TABLE}")  # parameterized
    c.execute("SELECT " + ",".join(queries.GROWN))  # uncertain
    c.execute("SELECT * FROM " + queries.PATCHED)  # concatenated
    c.execute("SELECT * FROM " + queries.REBOUND)  # concatenated
    c.execute(listing(TABLE))  # parameterized
    c.execute(listing(TABLE, order=user))  # concatenated
    c.execute(listing(TABLE, *user))  # concatenated
    c.execute(queries.forever(user))  # parameterized
    c.execute(queries.extended(["SELECT"], user))  # uncertain
    c.execute(queries.first(user))  # uncertain
    c.execute(queries.decorated())  # uncertain
    go(c, "SELECT 1")  # parameterized
    queries.run_twice("SELECT " + user, c)  # concatenated


class Hidden:
    TABLE_NAME = "a"

    def load(self, c):
        c.execute("SELECT * FROM " + self.TABLE_NAME)  # uncertain


def choose_base():
    return Hidden


class Computed(choose_base()):
    TABLE_NAME = input()
