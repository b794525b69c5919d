TABLE = "users"
PATCHED = "users"
REBOUND = "users"
COLUMNS = ["a", "b"]
GROWN = ["a"]


def rebind(user):
    global REBOUND
    REBOUND = user


def listing(table, order="a"):
    return f"SELECT * FROM {table} ORDER BY {order}"


def forever(n):
    return forever(n - 1) + " UNION SELECT 1" if n else "SELECT 1"


def extended(parts, user):
    parts.append(user)
    return " ".join(parts)


def first(*args):
    return args[0]


def rewriting(function):
    return input


@rewriting
def decorated():
    return "SELECT 1"


def run(c, statement):
    c.execute(statement)  # uncertain


def run_twice(statement, c):
    run(c, statement)  # uncertain


class Store:
    fixed = "users"
    overridden = "users"
    assigned = "users"

    def query(self):
        return "SELECT 1"

    def steady_query(self):
        return "SELECT * FROM " + self.fixed

    def load(self, c):
        c.execute(self.steady_query())  # parameterized
        c.execute("SELECT * FROM " + self.overridden)  # concatenated
        c.execute("SELECT * FROM " + self.assigned)  # uncertain
        c.execute(self.query())  # concatenated
