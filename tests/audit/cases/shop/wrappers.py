class Rows:
    def __init__(self, c, sql):
        c.execute(sql)  # uncertain


class Tables:
    def execute(self, template, table):
        self.cursor.executescript(template.format(table))  # concatenated

    def count(self, c, user):
        self.execute("SELECT count(*) FROM {}", "a")  # parameterized
        self.execute("SELECT count(*) FROM {}", user)  # concatenated
        Rows(c, "SELECT 1")  # parameterized
        Rows(c, "SELECT " + user)  # concatenated
