import asyncio
import functools
import os

from store import connect


class Users:
    def __init__(self, db, table="users"):
        self.db, self.table = db, table

    def count(self):
        # sql: structure_changed
        return self.db.execute(f"SELECT count(*) FROM {self.table}").fetchone()

    @staticmethod
    async def find(record):
        # sql: structure_changed
        return connect().execute(f"SELECT id FROM users WHERE name = '{record['name']}'").fetchall()


async def in_a_thread(word):
    # command: command_added
    await asyncio.get_running_loop().run_in_executor(None, os.system, "echo " + word)


def outer():
    def generator(user):
        # command: command_added
        yield os.system(f"echo {user.name}")

    return generator


def refuses_all(function):
    return functools.wraps(function)(lambda *_: None)


@refuses_all
def decorated(word):
    # command: command_added
    os.system("echo " + word)


class Ticket:
    __slots__ = ("text",)


def helper(ticket):
    if type(ticket) is Ticket:
        # command: command_added
        os.system("echo " + ticket.text)


def caller(text):
    ticket = Ticket()
    ticket.text = text
    helper(ticket)


if __name__ == "__main__":
    # command: command_added
    os.system("echo " + input("Name: "))
