import copy

DECLARED: str


class Cloned:
    SOURCE = "a"

    def changed(self, **given):
        other = copy.copy(self)
        for key, value in given.items():
            setattr(other, key, value)
        return other

    def load(self, c):
        c.execute("SELECT * FROM " + self.SOURCE)  # uncertain
        c.execute("SELECT * FROM " + DECLARED)  # concatenated


class Loaded:
    SOURCE = "a"

    @classmethod
    def of(cls, given):
        made = cls()
        for key, value in given.items():
            setattr(made, key, value)
        return made

    def load(self, c):
        c.execute("SELECT * FROM " + self.SOURCE)  # uncertain


class Search:
    def __init__(self):
        self.wanted = {"name": input()}

    def load(self, c):
        c.execute("SELECT " + ",".join(self.wanted))  # concatenated


def replace_wanted(search, given):
    search.wanted = given
