"""Brings pictures back where there is no screen: matplotlib's, Pillow's and plotly's, each once.

A script's become files in its working directory, and a cell's become displays.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

FONT_CACHE = "/opt/husk/matplotlib"
FONTS = "/usr/local/share/fonts/husk"
WORK = "/tmp/work"
PICTURES = {b"\x89P": "image/png", b"\xff\xd8": "image/jpeg"}  # By their first bytes.
LARGEST_AS_SAVED = 1 << 20
MOST_SAVED_SHOWN = 12  # A cell may save each frame of a film.


def base64(data: bytes) -> str:
    import binascii

    return binascii.b2a_base64(data, newline=False).decode()


def written(write: "Callable[..., object]", **options: object) -> bytes:
    import io

    write(buffer := io.BytesIO(), format="png", **options)
    return buffer.getvalue()


def picture_in(path: str) -> bytes:
    """Nothing unless it is a PNG or JPEG that can be shown as it is."""
    if not os.path.isfile(path) or os.path.getsize(path) > LARGEST_AS_SAVED:
        return b""
    with open(path, "rb") as file:
        data = file.read()
    return data if data[:2] in PICTURES else b""


def picture_form(data: bytes) -> "dict[str, str]":
    return {PICTURES[data[:2]]: base64(data)}


def new_file(extension: str) -> str:
    number = 1
    while os.path.lexists(path := f"{WORK}/figure-{number}.{extension}"):
        number += 1
    return path


class ToFiles:
    """A figure's `record` is kept until the figure changes."""

    def shown(self, figure: "Any", record: "dict[str, Any]") -> None:
        if not record.get("file"):
            record["file"] = record["own_file"] = new_file("png")
            figures.save(figure, record["file"])

    def saved(self, figure: "Any", record: "dict[str, Any]", path: "str | None") -> None:
        if path and path.startswith(WORK + "/") and path.lower().endswith((".png", ".jpg", ".jpeg")):
            if record.pop("own_file", path) != path and os.path.exists(record["file"]):
                os.remove(record["file"])
            record["file"] = path
        record["saved"] = True

    def image(self, image: "Any") -> None:
        with open(new_file("png"), "wb") as file:
            file.write(as_png(image))

    def plotly(self, figure: "Any") -> None:
        sys.modules["plotly.io"].write_html(figure, new_file("html"))


class ToDisplays:
    """Once a figure is saved, its display is replaced by the file's own bytes, by which a front end can tell
    that the two are one picture."""

    def __init__(self, kernel: "Any") -> None:
        self._kernel = kernel
        self.saved_shown = 0

    def shown(self, figure: "Any", record: "dict[str, Any]") -> None:
        if "key" not in record:
            drawn = written(
                lambda *args, **options: figures.save(figure, *args, **options), bbox_inches="tight"
            )
            self._send(figure, record, drawn)

    def saved(self, figure: "Any", record: "dict[str, Any]", path: "str | None") -> None:
        if not path or not os.path.isfile(path):
            return
        record["saved"] = True
        if self._kernel.room < 4 * LARGEST_AS_SAVED or (
            "key" not in record and self.saved_shown >= MOST_SAVED_SHOWN
        ):
            return
        self.saved_shown += "key" not in record
        if data := picture_in(path):
            self._send(figure, record, data)
        else:
            self.shown(figure, record)

    def _send(self, figure: "Any", record: "dict[str, Any]", data: bytes) -> None:
        key = record.setdefault("key", os.urandom(8).hex())
        self._kernel.show({"text/plain": repr(figure), **picture_form(data)}, key)

    def image(self, image: "Any") -> None:
        self._kernel.show({"text/plain": repr(image), **(forms_of(image) or {})})

    def plotly(self, figure: "Any") -> None:
        self._kernel.show(plotly_forms(figure))


class Figures:
    """Follows pyplot's figures, so that one which hasn't changed isn't returned again."""

    def __init__(self, pyplot: "Any") -> None:
        import weakref

        self._pyplot = pyplot
        self._savefig = pyplot.Figure.savefig
        self._records: weakref.WeakKeyDictionary[Any, dict[str, Any]] = weakref.WeakKeyDictionary()
        self._drawing = 0
        self._last_closed: Any = None

    def record(self, figure: "Any") -> "dict[str, Any]":
        figure.stale_callback = self._changed
        return self._records.setdefault(figure, {})

    def _changed(self, figure: "Any", _: object) -> None:
        if not self._drawing:
            self._records.pop(figure, None)

    def forget(self) -> None:
        self._records.clear()

    def save(self, figure: "Any", *args: object, **options: object) -> object:
        return self.unnoticed(self._savefig, figure, *args, **options)

    def unnoticed(self, drawing: "Callable[..., object]", *args: object, **options: object) -> object:
        """Drawing a figure or laying it out marks it as changed too."""
        self._drawing += 1
        try:
            return drawing(*args, **options)
        finally:
            self._drawing -= 1

    def begun(
        self, choose_axes: "Callable[..., object]", figure: "Any", *args: object, **options: object
    ) -> object:
        """A figure gets new axes, so the one that was shown is no longer the latest chart."""
        if figure is not self._last_closed:
            self._last_closed = None
        return choose_axes(figure, *args, **options)

    def savefig(self, figure: "Any", fname: "Any", **options: object) -> object:
        """After `show()`, pyplot makes a blank figure for `savefig()`. The one that was shown is meant."""
        if self._last_closed and is_blank(figure) and figure in self._open():
            self._pyplot.close(figure)
            figure = self._last_closed
        result = self.save(figure, fname, **options)
        path = os.path.abspath(os.fsdecode(fname)) if isinstance(fname, (str, bytes, os.PathLike)) else None
        if path and not options.get("format") and not os.path.splitext(path)[1]:
            path += "." + self._pyplot.rcParams["savefig.format"]
        destination.saved(figure, self.record(figure), path)
        return result

    def _open(self) -> "list[Any]":
        """The current one comes last."""
        return [manager.canvas.figure for manager in self._pyplot._pylab_helpers.Gcf.get_all_fig_managers()]

    def show(self, close: bool, only_unsaved: bool = False) -> None:
        found = [figure for figure in self._open() if not is_blank(figure)]
        try:
            for figure in sorted(found, key=lambda figure: figure.number):
                if not (only_unsaved and self.record(figure).get("saved")):
                    destination.shown(figure, self.record(figure))
        finally:
            if close:
                self._last_closed = found[-1] if found else self._last_closed
                self._pyplot.close("all")


destination: "Any" = ToFiles()
figures: "Any" = None  # Once pyplot is imported.


def is_blank(figure: "Any") -> bool:
    return len(figure.get_children()) == 1  # Its background.


def is_a(thing: object, module: str, name: str) -> bool:
    return isinstance(thing, getattr(sys.modules.get(module), name, ()))


def as_png(image: "Any") -> bytes:
    fits = image.mode in ("1", "L", "LA", "I;16", "P", "RGB", "RGBA")
    return written((image if fits else image.convert("RGBA" if "A" in image.mode.upper() else "RGB")).save)


def for_a_screen(image: "Any") -> bytes:
    # An image whose pixels haven't been loaded is still its file.
    data = picture_in(image.filename) if getattr(image, "tile", None) and image.filename else b""
    while len(data := data or as_png(image)) > LARGEST_AS_SAVED:
        scale = 0.9 * (LARGEST_AS_SAVED / len(data)) ** 0.5
        image, data = image.resize([max(1, int(side * scale)) for side in image.size]), b""
    return data


def plotly_forms(figure: "Any") -> "dict[str, str]":
    data = __import__("plotly.io").io.to_json(figure, validate=False)
    return {"text/plain": "<a plotly figure>", "application/vnd.plotly.v1+json": data}


# For kernel.py and displays.py.


def show_in(kernel: "Any") -> None:
    global destination
    destination = ToDisplays(kernel)


def is_figure(thing: object) -> bool:
    return is_a(thing, "matplotlib.figure", "Figure")


def forms_of(thing: "Any") -> "dict[str, str] | None":
    """None for what isn't a picture. A figure is shown on the way, unless it has been."""
    if is_figure(thing):
        __import__("matplotlib.pyplot")
        destination.shown(thing, figures.record(thing))
        return {}
    if is_a(thing, "PIL.Image", "Image"):
        return picture_form(for_a_screen(thing))
    return plotly_forms(thing) if is_a(thing, "plotly.basedatatypes", "BaseFigure") else None


def end_cell() -> None:
    if figures:
        try:
            figures.show(close=True, only_unsaved=True)
        finally:
            destination.saved_shown = 0
            figures.forget()


# What is done to each library at the end of its import.


def link_font_cache(matplotlib: "Any", _: object) -> None:
    if os.path.isdir(FONT_CACHE):
        for name in os.listdir(FONT_CACHE):
            link = os.path.join(matplotlib.get_cachedir(), name)
            if not os.path.lexists(link):
                os.symlink(os.path.join(FONT_CACHE, name), link)


def fall_back_on_fonts(module: "Any", _: object) -> None:
    """The fonts of `husk image build --font` come after whichever a script, a style or seaborn chooses."""
    fonts = sorted(module.fontManager.ttflist, key=lambda font: os.path.basename(font.fname))
    added = list(dict.fromkeys(font.name for font in fonts if font.fname.startswith(FONTS)))
    chosen = getattr(module.FontManager, "_find_fonts_by_props", None)  # From matplotlib 3.6.
    if not added or not chosen:
        return

    def find(manager: object, prop: object, *args: object, **options: object) -> "list[object]":
        others = module.FontProperties._from_any(prop).copy()
        others.set_family(added)
        found = chosen(manager, prop, *args, **options)
        # It would warn of each one that has no bold, though the text may need none of them.
        quiet, module._log.disabled = module._log.disabled, True
        try:
            return list(dict.fromkeys(found + chosen(manager, others, *args, **options)))
        finally:
            module._log.disabled = quiet

    module.FontManager._find_fonts_by_props = find


def adapt_pyplot(pyplot: "Any", extras: "Any") -> None:
    import atexit
    import functools

    global figures
    figures = Figures(pyplot)

    def show(*_: object, block: "bool | None" = None) -> None:
        """Returns each open figure, and closes it as a viewer would."""
        figures.show(close=block is not False)

    @functools.wraps(pyplot.Figure.savefig)
    def savefig(figure: "Any", fname: "Any", **options: object) -> object:
        return figures.savefig(figure, fname, **options)

    def wrap(name: str, wrapper: "Callable[..., object]") -> None:
        plain = getattr(pyplot.Figure, name)
        method = functools.wraps(plain)(lambda *args, **options: wrapper(plain, *args, **options))
        setattr(pyplot.Figure, name, method)

    wrap("draw", figures.unnoticed)
    wrap("tight_layout", figures.unnoticed)
    wrap("sca", figures.begun)
    pyplot.show = show
    pyplot.Figure.show = lambda figure, warn=True: destination.shown(figure, figures.record(figure))
    pyplot.Figure.savefig = savefig
    atexit.register(lambda: extras.files_wanted and figures.show(close=True, only_unsaved=True))


def adapt_pillow(module: "Any", _: object) -> None:
    module.Image.show = lambda image, title=None: destination.image(image)


def adapt_plotly(renderers: "Any", _: object) -> None:
    renderers.show = lambda fig, *args, **options: destination.plotly(fig)


ADAPTERS = {
    "matplotlib": link_font_cache,
    "matplotlib.font_manager": fall_back_on_fonts,
    "matplotlib.pyplot": adapt_pyplot,
    "PIL.Image": adapt_pillow,
    "plotly.io._renderers": adapt_plotly,
}


def find_spec(name: str, path: "Any", extras: object) -> "Any":
    """What the other finders give for `name`, with a step added at the end of its import."""
    finders = (finder for finder in sys.meta_path if finder is not extras)
    spec = next(filter(None, (finder.find_spec(name, path) for finder in finders)), None)
    if spec is None or spec.loader is None:
        return None
    execute = spec.loader.exec_module

    def execute_and_adapt(module: "Any") -> None:
        execute(module)
        ADAPTERS[name](module, extras)

    vars(spec.loader)["exec_module"] = execute_and_adapt
    return spec
