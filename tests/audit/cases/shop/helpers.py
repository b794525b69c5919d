def configure(target, **given):
    for key, value in given.items():
        setattr(target, key, value)


def configure_all(given, *targets):
    for each in targets:
        configure(target=each, **given)


def add_to(target, clause, text):
    getattr(target, clause).append(text)


class Loader:
    def __init__(self, into, given):
        vars(into).update(given)
