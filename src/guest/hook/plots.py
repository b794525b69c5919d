"""Makes matplotlib at home with no screen: a font cache that is ready, and `show()` into PNG files."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FONT_CACHE = "/opt/husk/matplotlib"
WORK = "/tmp/work"


def find_spec(name: str, path: "Any", caller: object) -> "Any":
    """What the other finders give for `name`, with a step added at the end of its import."""
    finders = (finder for finder in sys.meta_path if finder is not caller)
    spec = next(filter(None, (finder.find_spec(name, path) for finder in finders)), None)
    if spec is None or spec.loader is None:
        return None
    execute = spec.loader.exec_module

    def execute_and_adapt(module: "Any") -> None:
        execute(module)
        (link_font_cache if name == "matplotlib" else redirect_show)(module)

    vars(spec.loader)["exec_module"] = execute_and_adapt
    return spec


def link_font_cache(matplotlib: "Any") -> None:
    if os.path.isdir(FONT_CACHE):
        for name in os.listdir(FONT_CACHE):
            link = os.path.join(matplotlib.get_cachedir(), name)
            if not os.path.lexists(link):
                os.symlink(os.path.join(FONT_CACHE, name), link)


def save(figure: "Any") -> None:
    number = 1
    while os.path.lexists(path := f"{WORK}/figure-{number}.png"):
        number += 1
    figure.savefig(path)


def redirect_show(pyplot: "Any") -> None:
    def show(*_: object, block: "bool | None" = None) -> None:
        """Saves each open figure as figure-N.png, and closes it as a viewer would."""
        for number in pyplot.get_fignums():
            save(pyplot.figure(number))
        if block is not False:
            pyplot.close("all")

    pyplot.show = show
    pyplot.Figure.show = lambda figure, warn=True: save(figure)
