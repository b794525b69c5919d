"""The encodings that code takes off an input, which a control and its probes therefore have to put on."""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Callable

_loads, _dumps = json.loads, json.dumps


def _escaping(escape: Callable[[int], str]) -> Callable[[bytes], bytes]:
    return lambda data: "".join(chr(byte) if chr(byte).isalnum() else escape(byte) for byte in data).encode()


_ENCODERS: dict[str, Callable[[bytes], bytes]] = {
    "base64": base64.b64encode,
    "URL-safe base64": base64.urlsafe_b64encode,
    "base32": base64.b32encode,
    "hex": base64.b16encode,
    "zlib": zlib.compress,
    "percent": _escaping("%{:02X}".format),
    "HTML": _escaping("&#{};".format),
    "full width": _escaping(lambda byte: chr(byte + 0xFEE0 if 32 < byte < 127 else byte)),
}
#: These leave a plain word as it is.
TRANSPARENT = ("percent", "HTML", "full width")
#: By the name of the function that takes it off.
DECODERS = {
    **dict.fromkeys(("b64decode", "standard_b64decode", "decodebytes", "a2b_base64"), "base64"),
    **dict.fromkeys(("urlsafe_b64decode", "urlsafe_base64_decode"), "URL-safe base64"),
    **dict.fromkeys(("fromhex", "unhexlify", "a2b_hex", "b16decode"), "hex"),
    **dict.fromkeys(("unquote", "unquote_plus", "unquote_to_bytes"), "percent"),
    "b32decode": "base32",
    "decompress": "zlib",
    "unescape": "HTML",
    "normalize": "full width",
}


def layers(wrap: str) -> list[list[str]]:
    """Outermost first: the text before the encoded part, the encoding, and the text after."""
    return _loads(wrap or "[]")  # type: ignore[no-any-return]


def with_inner(wrap: str, before: str, encoding: str, after: str) -> str:
    return _dumps([*layers(wrap), [before, encoding, after]])


def put_on(wrap: str, text: str) -> str:
    data = text.encode(errors="surrogateescape")
    for before, encoding, after in reversed(layers(wrap)):
        data = before.encode() + _ENCODERS[encoding](data) + after.encode()
    return data.decode(errors="surrogateescape")
