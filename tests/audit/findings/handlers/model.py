from wiring import db


def find(name):
    # sql: structure_changed
    return db.execute(f"SELECT '{name}'").fetchall()
