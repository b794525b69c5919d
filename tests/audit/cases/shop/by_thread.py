from threading import Thread

from .borrowers import adjust
from .lent import Threaded

Thread(target=adjust, args=(Threaded(), input(), input())).start()
