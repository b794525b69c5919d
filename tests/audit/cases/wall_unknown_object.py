"""A wrong verdict: nothing that scan follows leads from the registry to the class."""

registry = {}


class Registered:
    PLACE = "a"

    def __init__(self, key):
        registry[key] = self

    def load(self, c):
        c.execute("SELECT * FROM " + self.PLACE)  # parameterized


def change(key, name, value):
    setattr(registry[key], name, value)
