from shop import stores
from shop.helpers import Loader, add_to, configure, configure_all


class Service:
    def __init__(self):
        self.held = stores.Held()

    def apply(self, key, value):
        setattr(self.held, key, value)


def change(given, private):
    configure(stores.Configured(), **given)
    in_turn = stores.ConfiguredInTurn()
    configure_all(given, None, in_turn)
    Loader(stores.FilledIn(), given)
    add_to(stores.Extended(), input(), input())
    private._Private__origin = input()
    type("Special", (stores.Specialised,), given)
    Loader(None, stores.Untouched())
    return isinstance(private, stores.Untouched)
