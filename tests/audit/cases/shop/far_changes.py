"""Names none of the classes that it changes."""

from shop.stores import Picked, shared

setattr(shared, input(), input())


class Derived(Picked):
    CHOICE = input()
