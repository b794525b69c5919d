class Application:
    def __init__(self, store):
        self.store = store

    def change(self, key, value):
        setattr(self.store, key, value)


class Adjuster:
    def __init__(self, target, key, value):
        setattr(target, key, value)


def adjust(target, key, value):
    setattr(target, key, value)
