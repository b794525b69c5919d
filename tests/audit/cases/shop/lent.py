"""Classes whose objects are changed in other files, which name nothing else of this one."""


class Unpacked:
    PLACE = "a"

    def load(self, c):
        c.execute("SELECT * FROM " + self.PLACE)  # uncertain


class Injected:
    PLACE = "a"

    def load(self, c):
        c.execute("SELECT * FROM " + self.PLACE)  # uncertain


class Threaded:
    PLACE = "a"

    def load(self, c):
        c.execute("SELECT * FROM " + self.PLACE)  # uncertain


class Inherited:
    PLACE = "a"

    def load(self, c):
        c.execute("SELECT * FROM " + self.PLACE)  # uncertain


class Bystander:
    PLACE = "a"

    def load(self, c):
        c.execute("SELECT * FROM " + self.PLACE)  # parameterized
