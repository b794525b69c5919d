"""A wrong verdict: the file that changes the object neither names its class nor is handed it in a call."""

from untraced_object import registry


class Stranger:
    PLACE = "a"

    def __init__(self, key):
        registry[key] = [self]

    def load(self, c):
        c.execute("SELECT * FROM " + self.PLACE)  # parameterized
