"""Shows a cell's result in Jupyter: as text and pictures alone.

A cell's own HTML, SVG or JavaScript could run in the notebook's page, and from there run code on the host.
"""

from __future__ import annotations

import html
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .results import CellResult

PICTURES = ("image/png", "image/jpeg", "image/gif")
BASE64 = re.compile(r"[A-Za-z0-9+/=\s]+", re.ASCII)


def bundle(cell: CellResult) -> dict[str, str]:
    forms = {"text/plain": repr(cell)}
    parts = [as_text(cell.stdout), as_text(cell.stderr)]
    for display in cell.displays:
        kind = next((kind for kind in PICTURES if BASE64.fullmatch(display.get(kind, ""))), None)
        if kind:
            forms.setdefault(kind, display[kind])
            parts.append(f'<img src="data:{kind};base64,{display[kind]}">')
        elif display.get("text/plain") != cell.value:
            parts.append(as_text(display.get("text/plain")))
    parts.append(as_text(cell.exception.traceback if cell.exception else cell.value))
    if cell.outcome != "exited" or not cell.state_kept:
        parts.append(as_text(f"[{cell.outcome}] {cell.state_lost}"))
    if any(parts):
        forms["text/html"] = "".join(parts)
    return forms


def as_text(text: str | None) -> str:
    return f"<pre>{html.escape(text)}</pre>" if text else ""
