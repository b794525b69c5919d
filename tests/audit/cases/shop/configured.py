import os
import sys

SOURCE = "a"
this = sys.modules[__name__]
for key, value in os.environ.items():
    setattr(this, key, value)


def load(c):
    c.execute("SELECT * FROM " + SOURCE)  # uncertain
