"""The wall: each builder returns a constant, and the scan can't tell which function is called."""

from elsewhere import installed_builder


class Builder:
    def build(self):
        return "SELECT 1"


def run_each(c, builder, name):
    c.execute(builder.build())  # uncertain
    c.execute(getattr(Builder(), name)())  # uncertain
    c.execute(installed_builder())  # uncertain
    c.execute(Builder().build())  # parameterized
