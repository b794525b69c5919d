from .borrowers import Application
from .lent import Bystander, Injected


def start(c, key, value):
    Application(Injected()).change(key, value)
    Bystander().load(c)
