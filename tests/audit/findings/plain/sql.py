import logging
import re
import sqlite3

from store import connect

CACHE = {}


def vulnerable(name):
    # sql: structure_changed validated
    return connect().execute(f"SELECT id FROM users WHERE name LIKE '%{name}%'").fetchall()


def safe(name):
    # sql: bound
    return connect().execute("SELECT id FROM users WHERE name = ?", (name,)).fetchall()


def escaped(name):
    # sql: neutralised
    return connect().execute("SELECT id FROM users WHERE name = '" + name.replace("'", "''") + "'").fetchall()


def half_fixed(name, role):
    name = name.replace("'", "''")
    # sql: structure_changed validated
    query = f"SELECT id FROM users WHERE name = '{name}' AND role = '{role}'"
    return connect().execute(query).fetchall()


def half_bound(name, role):
    # sql: structure_changed validated
    return connect().execute(f"SELECT id FROM users WHERE role = '{role}' AND name = ?", (name,)).fetchall()


def escaped_but_unquoted(user_id):
    # sql: structure_changed needs_review
    return connect().execute("SELECT name FROM users WHERE id = " + user_id.replace("'", "''")).fetchall()


def cast(first, last):
    # sql: rejected
    return (
        connect().execute(f"SELECT name FROM users WHERE id BETWEEN {int(first)} AND {int(last)}").fetchall()
    )


def listed(ids):
    # sql: structure_changed
    return (
        connect().execute(f"SELECT name FROM users WHERE id IN ({','.join(str(i) for i in ids)})").fetchall()
    )


def digits_only(ids):
    numbers = ", ".join(re.findall(r"\d+", ids))
    # sql: neutralised
    return connect().execute(f"SELECT name FROM users WHERE id IN ({numbers})").fetchall()


def allow_list(column):
    if column not in {"name", "role"}:
        raise ValueError(column)
    # sql: rejected
    return connect().execute(f"SELECT id FROM users ORDER BY {column}").fetchall()


def constant(unused):
    # sql: never_flowed
    return connect().execute("SELECT count(*) FROM " + "users").fetchall()


def built_in_steps(name=None, mode="plain"):
    query = "SELECT id FROM users WHERE id > 0"
    if name and mode == "by name":
        query += f" AND name = '{name}'"
    # sql: structure_changed validated
    return connect().execute(query).fetchall()


def after_a_look_up(name, role):
    db = connect()
    if not db.execute("SELECT 1 FROM users WHERE name = ?", (name,)).fetchone():
        return None
    # sql: structure_changed validated
    return db.execute(f"UPDATE users SET role = '{role}'").rowcount


def missing_database(title):
    # sql: structure_changed validated
    sqlite3.connect("/var/lib/notes.db").execute(f"INSERT INTO notes (title) VALUES ('{title}')")


def create_old_notes(db):
    db.execute("CREATE TABLE notes (heading TEXT)")


def create_notes(db):
    db.execute("CREATE TABLE notes (title TEXT)")


def short_names_only(name):
    # sql: structure_changed
    return connect().execute(f"SELECT id FROM users WHERE name = '{name[:16]}'").fetchall()


def quoted_by_repr(name):
    # sql: structure_changed
    return connect().execute(f"SELECT id FROM users WHERE name = {name!r}").fetchall()


def half_listed(sort):
    column, _, direction = sort.partition(":")
    column = "name" if len(column) == 4 else "id"
    # sql: structure_changed
    return connect().execute(f"SELECT id FROM users ORDER BY {column} {direction}").fetchall()


def needs_a_row(title, **changes):
    db = sqlite3.connect("notes.db")
    if db.execute("SELECT title FROM notes WHERE title = ?", (title,)).fetchone():
        # sql: structure_changed
        db.execute(f"UPDATE notes SET title = '{changes['to']}'")


def run_query(db, sql, values=()):
    return db.execute(sql, values).fetchall()


def through_a_wrapper(db, name):
    # sql: structure_changed validated
    return run_query(db, f"SELECT '{name}'")


def run_logged(db, sql, /, values=None):
    logging.debug("running %s", sql)
    bound = values or ()
    cursor = db.execute(sql, bound)
    return cursor.fetchall() if sql.lstrip().upper().startswith("SELECT") else None


def through_a_wrapper_that_logs(db, name):
    # sql: structure_changed validated
    return run_logged(db, f"SELECT '{name}'")


def with_values_by_keyword(db, name):
    # sql: structure_changed needs_review
    return run_query(db, f"SELECT '{name}', ?", values=(1,))


def run_cached(db, sql, values=()):
    if sql not in CACHE:
        CACHE[sql] = db.execute(sql, values).fetchall()
    return CACHE[sql]


def through_a_cache_by_text(db, name):
    # sql: structure_changed needs_review
    return run_cached(db, f"SELECT '{name}'")


def run_labelled(db, sql, label, values=()):
    return label, db.execute(sql, values).fetchall()


def with_an_argument_between(db, name):
    # sql: structure_changed needs_review
    return run_labelled(db, f"SELECT '{name}'", f"about '{name}'")


class Notes:
    def query(self, sql, values=()):
        return sqlite3.connect(":memory:").execute(sql, values).fetchall()

    def through_a_method(self, name):
        # sql: structure_changed validated
        return self.query(f"SELECT '{name}', ?", (1,))
