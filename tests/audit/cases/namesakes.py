import subprocess


class Hub:
    def execute(self, name, command):
        return self.connections[name].execute(command)  # uncertain

    def own(self, user):
        self.execute(user, "SELECT 1")  # parameterized
        self.execute("main", user + " LIMIT 1")  # concatenated


def on_unknown_objects(hub, user):
    hub.execute("main", f"SELECT * FROM t WHERE a = '{user}'")  # concatenated
    hub.execute("main", "SELECT 1")  # parameterized
    hub.execute("main", user)  # uncertain
    hub.execute_sql("load users", user)  # uncertain
    hub.executemany([], "INSERT INTO t VALUES " + user)  # concatenated
    hub.fetch("main", query=user)  # uncertain
    hub.execute("INSERT INTO log VALUES ($1)", f"SELECT * FROM t WHERE a = {user}")  # parameterized


def execute(command):
    subprocess.call(command)


def fetch(c, name):
    return c.execute("SELECT * FROM t WHERE a = ?", [name])  # parameterized


def fetchrow(label, sql):
    return subprocess.call(["psql", label, sql])


class Relay:
    def execute(self, *arguments):
        return self.cursor.execute(*arguments)  # uncertain

    def own(self, user):
        self.execute(user + " LIMIT 1")  # concatenated


def on_scanned_functions(c, user):
    execute("ls " + user)
    fetch(c, "a" + user)
    fetchrow("a" + user, "SELECT 1")  # parameterized
    fetchrow("a", user + " LIMIT 1")  # concatenated
