import sqlite3


def connect():
    db = sqlite3.connect(":memory:")
    db.execute("CREATE TABLE users (id INTEGER, name TEXT, role TEXT)")
    db.execute("INSERT INTO users VALUES (1, 'ada', 'admin')")
    return db
