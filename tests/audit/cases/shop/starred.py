QUERY = "SELECT 1"

from elsewhere import *

LATER = "SELECT 2"


def load(c):
    c.execute(QUERY)  # uncertain
    c.execute(LATER)  # parameterized
