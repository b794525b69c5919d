"""What looks like a constant, and is changed under another name or from outside."""

import os

import defaults
from store import connect

CONDITIONS = ["id > 0"]
NESTED = {"users": ["id > 0"]}
RETURNED = ["id > 0"]
COLUMNS = ["id", "name"]


def remember(condition):
    parts = CONDITIONS
    parts.append(condition)
    for inner in NESTED.values():
        inner += [condition]
    shared().append(condition)


def shared():
    return RETURNED


def through_an_alias():
    # sql: unvaried_input
    connect().execute("SELECT id FROM users WHERE " + " AND ".join(CONDITIONS))


def through_a_member():
    # sql: unvaried_input
    connect().execute("SELECT id FROM users WHERE " + " AND ".join(NESTED["users"]))


def through_a_result():
    # sql: unvaried_input
    connect().execute("SELECT id FROM users WHERE " + " AND ".join(RETURNED))


def through_a_bound_method():
    parts = ["id > 0"]
    add = parts.append
    add(os.getenv("CONDITION", "1"))
    # sql: unvaried_input
    connect().execute("SELECT id FROM users WHERE " + " AND ".join(parts))


def alias_that_only_reads():
    columns = COLUMNS
    print(len(columns), columns)
    # sql: never_flowed
    connect().execute(f"SELECT {', '.join(COLUMNS)} FROM users")


def conditions_beside_their_values(name):
    conditions, values = ["id > 0"], []
    conditions.append("name = ?")
    values.append(name)
    # sql: bound
    connect().execute("SELECT id FROM users WHERE " + " AND ".join(conditions), values)


def rename(report, name):
    setattr(report, "relation", name)  # noqa: B010


def configure(saved):
    for name, value in saved.items():
        setattr(defaults, name, value)
        setattr(Loaded, name, value)


def module_set_by_any_name():
    # sql: unvaried_input
    connect().execute("SELECT id FROM " + defaults.SOURCE)


class Loaded:
    origin = "users"

    def class_set_by_any_name(self):
        # sql: unvaried_input
        connect().execute("SELECT id FROM " + self.origin)


class Listing:
    relation = "users"
    ordering = "id"
    fixed = "name"

    def set_by_setattr(self):
        # sql: unvaried_input
        connect().execute("SELECT name FROM " + self.relation)

    def set_by_a_module_that_does_not_import_it(self):
        # sql: unvaried_input
        connect().execute("SELECT id FROM users ORDER BY " + self.ordering)

    def never_set(self):
        # sql: never_flowed
        connect().execute(f"SELECT {self.fixed} FROM users")
