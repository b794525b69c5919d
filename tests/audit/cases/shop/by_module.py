import sys

from .borrowers import adjust

PLACE = "a"


def load(c, key, value):
    adjust(sys.modules[__name__], key, value)
    c.execute("SELECT * FROM " + PLACE)  # uncertain
