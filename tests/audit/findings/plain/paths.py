import os
from pathlib import Path

BASE = "/srv/pages"


def vulnerable(name):
    # path: folder_left validated
    with open(os.path.join(BASE, name)) as file:
        return file.read()


def safe(base, name):
    path = (Path(base) / name).resolve()
    if not path.is_relative_to(Path(base).resolve()):
        raise ValueError(name)
    # path: rejected
    return path.read_text()


def escaped(name):
    # path: neutralised
    return Path(BASE, os.path.basename(name)).read_text()


def half_fixed(name):
    # path: folder_left validated
    path = BASE + "/" + name.replace("../", "")
    return Path(path).read_bytes()


def prefix_without_a_slash(name):
    path = os.path.realpath(os.path.join(BASE, name))
    if not path.startswith(BASE):
        raise ValueError(name)
    # path: folder_left validated
    os.remove(path)


def only_asks(name):
    if not name.endswith(".html"):
        return None
    # path: folder_left validated
    return (Path(BASE) / name).exists()


def sharded(name):
    name = "".join(filter(str.isalnum, name))
    # path: neutralised
    return Path(BASE, name[:1], name).read_text()
