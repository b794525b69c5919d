"""Runs as the script's user in a finished image, before the image gets its name."""

import sys


def main(inputs: str) -> None:
    try:
        import ctypes  # noqa: F401
    except ImportError as error:
        sys.exit(f"husk needs a Python with ctypes ({error})")
    try:
        with open("/opt/husk/inputs") as file:
            if file.read() == inputs:
                return
    except FileNotFoundError:
        pass
    # gVisor can keep a container's writes to itself, and so does a VOLUME.
    sys.exit(
        "the engine didn't keep what the build wrote: use --runtime runc, and a base with no VOLUME on /opt"
    )
