import sqlite3

db = sqlite3.connect(":memory:")

from model import find  # noqa: E402, F401
