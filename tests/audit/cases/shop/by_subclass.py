from .borrowers import Adjuster
from .lent import Inherited


class Special(Adjuster):
    pass


Special(Inherited(), input(), input())
