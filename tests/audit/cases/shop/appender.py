class Appender:
    SOURCE = "a"

    def __init__(self):
        self.conditions = ["1"]

    def add(self, clause, text):
        getattr(self, clause).append(text)

    def load(self, c):
        c.execute("SELECT * FROM " + self.SOURCE)  # parameterized
        c.execute("SELECT " + " AND ".join(self.conditions))  # uncertain
