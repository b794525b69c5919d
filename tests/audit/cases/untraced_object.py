"""Nothing leads from the registry to the classes, so each one that this file names is doubted."""

from shop.lent import Unpacked

registry = {}


class Registered:
    PLACE = "a"

    def __init__(self, key):
        registry[key] = self, Unpacked()

    def load(self, c):
        c.execute("SELECT * FROM " + self.PLACE)  # uncertain


def change(key, name, value):
    for each in registry[key]:
        setattr(each, name, value)
