from __future__ import annotations

from typing import TYPE_CHECKING

from . import _native
from ._calls import wait
from .options import Engine, ImageOptions, with_variables
from .results import Image

if TYPE_CHECKING:
    from typing_extensions import Unpack


def build_image(name: str = _native.default_image, **options: Unpack[ImageOptions]) -> Image:
    """Builds an image to run in, unless it was made from the same inputs already.

        build_image()                        # the default image, from a registry's Python
        build_image(from_host=True)          # the same from this machine's, with no registry
        build_image("data", pip=["pandas"])  # for detonate(code, image="data")

    This is the only part of husk that can use a network. A build that fails changes nothing.
    """
    given = {"name": name, **with_variables(options, ("engine", "runtime"))}
    return wait(lambda call: _native.build_image(call, given), options)


def image_exists(name: str = _native.default_image, *, engine: Engine | None = None) -> bool:
    """Whether the engine has an image of this name, whoever built it."""
    return wait(lambda call: _native.image_exists(call, name, _chosen(engine)))


def find_image(name: str = _native.default_image, *, engine: Engine | None = None) -> Image | None:
    """None if there is no such image, or husk didn't build it."""
    return wait(lambda call: _native.find_image(call, name, _chosen(engine)))


def list_images(*, engine: Engine | None = None) -> list[Image]:
    """The images that husk built, by name."""
    return wait(lambda call: _native.list_images(call, _chosen(engine)))


def remove_image(name: str, *, engine: Engine | None = None) -> None:
    """Removes an image that husk built."""
    wait(lambda call: _native.remove_image(call, name, _chosen(engine)))


def _chosen(engine: Engine | None) -> object:
    return with_variables({"engine": engine}, ("engine",))["engine"]
