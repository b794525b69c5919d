"""untraced_names.py names each of these in one way, or in none."""


class OnlyRead:
    PLACE = "a"

    def load(self, c):
        c.execute("SELECT * FROM " + self.PLACE)  # uncertain


class OnlyDotted:
    PLACE = "a"

    def load(self, c):
        c.execute("SELECT * FROM " + self.PLACE)  # uncertain


class OnlyImported:
    PLACE = "a"

    def load(self, c):
        c.execute("SELECT * FROM " + self.PLACE)  # uncertain


class NeverNamed:
    PLACE = "a"

    def load(self, c):
        c.execute("SELECT * FROM " + self.PLACE)  # parameterized
