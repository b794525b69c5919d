import enum


class Order(str, enum.Enum):
    """What a page may be sorted by."""

    NEW = "created DESC"
    NAME = "name"


class Lenient(enum.Enum):
    NAME = "name"

    @classmethod
    def _missing_(cls, value):
        member = object.__new__(cls)
        member._value_ = value
        return member


def load(c, user):
    c.execute(f"SELECT * FROM t ORDER BY {Order.NEW.value}")  # parameterized
    c.execute(f"SELECT * FROM t ORDER BY {Order(user).value}, {Order[user].value}")  # parameterized
    c.execute(f"SELECT * FROM t ORDER BY {Lenient(user).value}")  # concatenated
    c.execute(f"SELECT * FROM t ORDER BY {user.order.value}")  # concatenated
