"""An object that can't be traced may be of any class that its file names, in whichever way."""

import untraced_kinds
from untraced_kinds import *
from untraced_kinds import OnlyImported as Other

enrol(OnlyRead(), untraced_kinds.OnlyDotted(), Other())


class OnlyDefined:
    PLACE = "a"

    def load(self, c):
        c.execute("SELECT * FROM " + self.PLACE)  # uncertain


def overwrite(name, value):
    setattr(enrolled.pop(), name, value)
