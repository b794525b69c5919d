"""Constants that only shop/changes.py changes, each in a way of its own."""


class Configured:
    ORIGIN = "a"

    def load(self, c):
        c.execute("SELECT * FROM " + self.ORIGIN)  # uncertain


class ConfiguredInTurn:
    ORIGIN = "a"

    def load(self, c):
        c.execute("SELECT * FROM " + self.ORIGIN)  # uncertain


class FilledIn:
    ORIGIN = "a"

    def load(self, c):
        c.execute("SELECT * FROM " + self.ORIGIN)  # uncertain


class Imported:
    ORIGIN = "a"

    def load(self, c):
        c.execute("SELECT * FROM " + self.ORIGIN)  # uncertain


class Held:
    ORIGIN = "a"

    def load(self, c):
        c.execute("SELECT * FROM " + self.ORIGIN)  # uncertain


class Extended:
    def __init__(self):
        self.terms = ["1"]

    def load(self, c):
        c.execute("SELECT " + " AND ".join(self.terms))  # uncertain


class Private:
    __origin = "a"
    __other = "b"

    def load(self, c):
        c.execute("SELECT * FROM " + self.__origin)  # uncertain
        c.execute("SELECT * FROM " + self.__other)  # parameterized


class Exposed:
    def __init__(self):
        self._Exposed__origin = "a"

    def change(self):
        self.__origin = input()

    def load(self, c):
        c.execute("SELECT * FROM " + self._Exposed__origin)  # uncertain


class Specialised:
    ORIGIN = "a"

    def load(self, c):
        c.execute("SELECT * FROM " + self.ORIGIN)  # uncertain


class Chosen:
    CHOICE = "a"

    def load(self, c):
        c.execute("SELECT * FROM " + self.CHOICE)  # uncertain


class Untouched:
    CHOICE = "a"

    def load(self, c):
        c.execute("SELECT * FROM " + self.CHOICE)  # parameterized


shared = Imported()
Picked = [Chosen][0]
