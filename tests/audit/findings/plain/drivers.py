import argparse
import asyncio
import functools
import json
import os
import shutil
import sys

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


def subcommand():
    parser = argparse.ArgumentParser()
    commands = parser.add_subparsers(dest="command")
    commands.add_parser("list")
    commands.add_parser("greet").add_argument("--loud", action="store_true")
    options = parser.parse_args()
    if options.command == "greet" and options.loud:
        # command: command_added
        os.system("echo " + sys.stdin.read())


async def from_json(payload, size: int):
    if size > 100 and shutil.which("a-program-that-is-missing"):
        # command: command_added
        os.system("echo " + json.loads(payload)["name"])


if __name__ == "__main__":
    # command: command_added
    os.system("echo " + input("Name: "))
